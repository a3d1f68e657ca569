import { MANIFEST_FORMAT, type Manifest } from "../../rules/manifest.ts";

/** The manifest of a project that declares nothing. */
export function emptyManifest(project: string): Manifest {
  const lists = { calendars: [], schedules: [], events: [], channels: [], tasks: [], plans: [], triggers: [] };
  return { format: MANIFEST_FORMAT, project, timeZone: "UTC", pools: {}, ...lists };
}
