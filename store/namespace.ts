// An installation keeps to one Temporal namespace. A process in a second one would find every run's workflow missing,
// and start it again beside the first.
import type { Sql } from "postgres";
import { Refusal } from "../rules/refusal.ts";
import type { Installation } from "./installation.ts";

export interface Namespace {
  /** Temporal's own id, which tells apart namespaces of one name on two servers, and holds if the address changes. */
  id: string;
  name: string;
  address: string;
}

/** Refuses if the installation uses another namespace. What a restored database's original used does not count. */
export async function checkNamespace(sql: Sql, { copy }: Installation, namespace: Namespace): Promise<void> {
  const [recorded] = await sql<Namespace[]>`
    select namespace->>'id' as id, namespace->>'name' as name, namespace->>'address' as address
    from tidegate.installation where kind = 'production' and namespace->>'copy' = ${copy}`;
  if (!recorded || recorded.id === namespace.id) return;
  const [theirs, ours] = [recorded, namespace].map(({ name, address }) => `"${name}" at ${address}`);
  const other = theirs === ours ? "and the one there now is another of that name" : `and not ${ours}`;
  throw new Refusal(
    "conflict",
    `This installation uses Temporal's namespace ${theirs}, ${other}. With both, its nodes would run twice.`,
    {
      fix: "Correct TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE. To move to this namespace, stop all processes, run `update tidegate.installation set namespace = null` in PostgreSQL, start them, and run `tidegate doctor --repair`.",
    },
  );
}

/** Makes it the installation's namespace, or refuses if the installation has another. */
export async function recordNamespace(sql: Sql, installation: Installation, namespace: Namespace): Promise<void> {
  const { copy } = installation;
  await sql`
    update tidegate.installation set namespace = ${JSON.stringify({ ...namespace, copy })}::text::jsonb
    where kind = 'production' and namespace->>'copy' is distinct from ${copy}`;
  await checkNamespace(sql, installation, namespace);
}
