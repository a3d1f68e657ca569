// A connection's `concurrency` counts nodes. One that held a slot and waited for another could wait for ever.
import { AsyncLocalStorage } from "node:async_hooks";
import { fingerprintOf, type NodeServices, Refusal } from "../../extend.ts";

interface Limited {
  url: string;
  concurrency: number;
  isEmbedded: boolean;
}

type EndTurn = () => void;

/** By attempt: the slots that its first use of a database took, and how many uses now share them. */
const turns = new WeakMap<NodeServices, { taken: Promise<EndTurn>; uses: number }>();
/** The embedded databases that the calling code is inside a use of. It costs nothing until one is used. */
const enclosing = new AsyncLocalStorage<Limited[]>();

/** Calls `use` once this node may use all these databases. */
export async function inTurn<Result>(
  databases: Limited[],
  services: NodeServices,
  use: () => Promise<Result>,
): Promise<Result> {
  const embedded = databases.filter(({ isEmbedded }) => isEmbedded);
  const outer = enclosing.getStore() ?? [];
  if (embedded.some((database) => outer.includes(database))) {
    throw new Refusal("conflict", "This database serves one session at a time, and this node is already using it.", {
      fix: "Inside a transaction, use the object that it gives. Read what a sync needs in a node before it.",
    });
  }
  const servers = databases.filter(({ isEmbedded }) => !isEmbedded);
  const endShared = await shareSlots(servers, services);
  try {
    if (embedded.length === 0) return await use();
    const endOwn = await takeSlots(embedded, services);
    return await enclosing.run([...outer, ...embedded], use).finally(endOwn);
  } finally {
    endShared();
  }
}

async function shareSlots(servers: Limited[], services: NodeServices): Promise<EndTurn> {
  if (servers.length === 0) return () => undefined;
  const turn = turns.get(services) ?? { taken: takeSlots(servers, services), uses: 0 };
  turns.set(services, turn);
  turn.uses += 1;
  // It fails only once the attempt is over.
  const free = await turn.taken;
  return () => {
    turn.uses -= 1;
    if (turn.uses > 0) return;
    turns.delete(services);
    free();
  };
}

async function takeSlots(databases: Limited[], { takeSlot }: NodeServices): Promise<EndTurn> {
  const taken: EndTurn[] = [];
  const freeAll = (): void => {
    for (const free of taken) free();
  };
  try {
    // Always in the same order, so that two syncs in opposite directions cannot hold each other up.
    for (const { url, concurrency } of databases.toSorted((a, b) => (a.url < b.url ? -1 : 1))) {
      taken.push(await takeSlot(fingerprintOf(url), concurrency));
    }
    return freeAll;
  } catch (error) {
    freeAll();
    throw error;
  }
}
