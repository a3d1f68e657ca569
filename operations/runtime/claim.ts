// A project's name in a namespace belongs to one installation, and an installation keeps to one namespace.
import { checkNamespace, type Namespace, recordNamespace } from "../../store/namespace.ts";
import type { Store } from "../../store/store.ts";
import { claimProject, namespaceId } from "../../temporal/claim.ts";
import type { Temporal } from "../../temporal/temporal.ts";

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
