// Processes with different zone rules would disagree on when a period starts, so an installation records one version.
import { Refusal } from "../rules/refusal.ts";
import { ZONE_RULES_VERSION } from "../rules/time/zone-rules.ts";
import type { Queryable } from "./columns.ts";

/** It is null until a process has opened the database. */
export const ZONE_RULES_IN_USE = "(select zone_rules from tidegate.installation)";

export async function zoneRulesInUse(sql: Queryable): Promise<string | null> {
  const [row] = await sql`select zone_rules from tidegate.installation`;
  return row?.zone_rules ?? null;
}

/** It is `unavailable`, so that senders try again and reach a process that has been upgraded. */
export function newerZoneRules(inUse: string | null): Refusal | undefined {
  if (inUse === null || inUse <= ZONE_RULES_VERSION) return undefined;
  return new Refusal(
    "unavailable",
    `The installation uses the time zone rules ${inUse}, and this process has the older ${ZONE_RULES_VERSION}.`,
    { fix: "Install the same versions of tidegate and moment-timezone as its newest process has." },
  );
}
