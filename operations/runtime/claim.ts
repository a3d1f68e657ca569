// A project's name in a namespace belongs to one installation, and an installation keeps to one namespace.
import { Refusal } from "../../rules/refusal.ts";
import { withDatabase } from "../../store/connect.ts";
import { schemaVersion } from "../../store/migrate.ts";
import { checkNamespace, type Namespace, recordNamespace } from "../../store/namespace.ts";
import type { Store } from "../../store/store.ts";
import { checkClaim, claimProject, namespaceId } from "../../temporal/claim.ts";
import type { TemporalSettings } from "../../temporal/connection.ts";
import { Temporal } from "../../temporal/temporal.ts";

/** A process that either rule refuses leaves no record on the other side. */
export async function claim({ sql, installation }: Store, temporal: Temporal, project: string): Promise<void> {
  const namespace = await namespaceOf(temporal);
  await checkNamespace(sql, installation, namespace);
  await temporal.call((client) => claimProject(client, project, installation));
  await recordNamespace(sql, installation, namespace);
}

export async function namespaceOf(temporal: Temporal): Promise<Namespace> {
  const { namespace: name, address } = temporal.settings;
  return { id: await temporal.call(namespaceId), name, address };
}

/** Call it before the store is opened, which would make a new installation in whatever database was named by mistake. */
export async function checkBeforeCreating(
  databaseUrl: string,
  settings: TemporalSettings,
  project: string,
): Promise<void> {
  const isNew = async (): Promise<boolean> => (await withDatabase(databaseUrl, schemaVersion)) === 0;
  if (!(await isNew())) return;
  const temporal = new Temporal(settings);
  try {
    await temporal.ensureReachable();
    await temporal.call((client) => checkClaim(client, project, { id: "", copy: "" }));
  } catch (error) {
    if (!(error instanceof Refusal && error.kind === "conflict")) throw error;
    // A process that started together with this one may have just made the installation, and the claim.
    if (!(await isNew())) return;
    throw new Refusal("conflict", `DATABASE_URL names a database without Tidegate's tables. ${error.message}`, {
      fix: `Check DATABASE_URL. If a new installation is meant: ${error.fix}`,
    });
  } finally {
    await temporal.close();
  }
}
