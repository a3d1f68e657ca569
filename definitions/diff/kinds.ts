// In the order in which a diff lists them. Apart from the rest, so that the API's shapes need nothing of Node.js.
export const KINDS = [
  "project",
  "calendar",
  "schedule",
  "event",
  "dimension",
  "channel",
  "plan",
  "group",
  "code",
  "task",
  "node",
  "trigger",
] as const;
export type Kind = (typeof KINDS)[number];
