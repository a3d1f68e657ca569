import { ZONE_RULES_VERSION } from "../rules/time/zone-rules.ts";
import { realignCursors } from "../rules/triggers/realign.ts";
import type { Work } from "./commit-queue.ts";

/** Makes this process's rules the installation's. It holds all locks, so no process with older ones commits after it. */
export const ADOPT_ZONE_RULES: Work<void> = {
  project: null,
  transition: realignCursors,
  alsoWrite: (sql) => [sql`update tidegate.installation set zone_rules = ${ZONE_RULES_VERSION}`],
  committed() {},
};
