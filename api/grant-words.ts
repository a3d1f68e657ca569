// A grant in words, which the command line and the console share.
import type { GrantView } from "../operations/access/shapes.ts";

export function placeInWords({ project, folder, plan, task }: GrantView): string {
  if (project === null) return "every project";
  const part = Object.entries({ folder, plan, task }).find(([, name]) => name !== null);
  return part ? `${part.join(" ")} of ${project}` : `project ${project}`;
}
