import { ZONE_RULES_VERSION } from "../../rules/time/zone-rules.ts";
import { withDatabase } from "../../store/connect.ts";
import { databaseAddress, findInstallation, type InstallationKind } from "../../store/installation.ts";
import { MIGRATIONS } from "../../store/migrate.ts";
import { zoneRulesInUse } from "../../store/zone-rules.ts";

export interface DatabaseDescription {
  /** As HOST:PORT/NAME. */
  address: string;
  /** Absent in a database that has not been given one yet. */
  id?: string;
  kind?: InstallationKind;
  /** Opening it would bring its schema or its time zone rules up to date, and so stop older processes. */
  needsMigration: boolean;
}

/** Says which installation a database holds, without migrating it. */
export function describeDatabase(databaseUrl: string): Promise<DatabaseDescription> {
  return withDatabase(databaseUrl, async (sql) => {
    const { schema, ...found } = await findInstallation(sql);
    const needsMigration = schema < MIGRATIONS.length || ((await zoneRulesInUse(sql)) ?? "") < ZONE_RULES_VERSION;
    return { address: databaseAddress(sql), ...found, needsMigration };
  });
}

export function installationInWords({ address, id, kind }: DatabaseDescription): string {
  if (!kind) return `a new installation at ${address}`;
  return `the ${kind} installation ${id ? `${id} ` : ""}at ${address}`;
}
