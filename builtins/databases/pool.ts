// Lends sessions to nodes. Idle ones are kept for a while, and do not keep the process alive.
import { fingerprintOf, type NodeCall, type NodeJob, Refusal, readSecret, type Session } from "../../extend.ts";
import { type Connection, databaseOf } from "./connection.ts";
import { inTurn } from "./turns.ts";

const IDLE_MS = 30_000;
/** How many of a node's earlier leases a worker looks for. Each worker before it has looked for those before that. */
const EARLIER_LEASES = 10;

interface Pool {
  url: string;
  concurrency: number;
  idle: Map<Session, NodeJS.Timeout>;
  isEmbedded: boolean;
}

const pools = new Map<string, Promise<Pool>>();

/**
 * Calls `use` with a session for each connection; an embedded database gives the same one twice. If `use` fails or
 * the signal aborts, the sessions are closed, which cancels their statements and rolls back.
 */
export async function withSessions<Result>(
  connections: (Connection | undefined)[],
  call: Pick<NodeCall<unknown>, "job" | "services">,
  use: (sessionFor: (index: number) => Session) => Promise<Result>,
): Promise<Result> {
  const wanted = await Promise.all(connections.map((connection) => connection && poolOf(connection)));
  const distinct = [...new Set(wanted.filter((pool) => pool !== undefined))];
  return inTurn(distinct, call.services, () => lend(connections, wanted, call, use));
}

async function lend<Result>(
  connections: (Connection | undefined)[],
  wanted: (Pool | undefined)[],
  { job, services: { signal, log } }: Pick<NodeCall<unknown>, "job" | "services">,
  use: (sessionFor: (index: number) => Session) => Promise<Result>,
): Promise<Result> {
  const lent = new Map<Session, Pool>();
  const closing = new Map<Session, Promise<void>>();
  function closeAll(): Promise<unknown> {
    for (const session of lent.keys()) if (!closing.has(session)) closing.set(session, session.close());
    return Promise.all(closing.values());
  }
  signal.addEventListener("abort", closeAll);
  try {
    const sessions: (Session | undefined)[] = [];
    for (const [index, pool] of wanted.entries()) {
      const connection = connections[index];
      const shared = pool?.isEmbedded ? sessions[wanted.indexOf(pool)] : undefined;
      const session = shared ?? (pool && connection && (await borrow(pool, connection, (text) => log("info", text))));
      if (session && pool) lent.set(session, pool);
      if (session && !pool?.isEmbedded && (await takeOver(session, job, index))) {
        log("warn", `A lost worker still had a session in "${connection?.name}". It was ended, which undid its work.`);
      }
      sessions.push(session);
    }
    signal.throwIfAborted();
    const result = await use((index) => sessions[index] as Session);
    signal.removeEventListener("abort", closeAll);
    await Promise.all([...lent].map(([session, pool]) => giveBack(pool, session)));
    return result;
  } catch (error) {
    signal.removeEventListener("abort", closeAll);
    await closeAll();
    throw error;
  }
}

/** Ends the sessions of workers that ran this node before: a frozen one would keep its locks. Whether there were any. */
async function takeOver(session: Session, { idempotencyKey, lease }: NodeJob, index: number): Promise<boolean> {
  const markOf = (lease: number): string => `tidegate ${fingerprintOf([idempotencyKey, lease, index])}`;
  let found = false;
  for (let earlier = Math.max(1, lease - EARLIER_LEASES); earlier < lease; earlier++) {
    if (await session.endMarked?.(markOf(earlier))) found = true;
  }
  await session.mark?.(markOf(lease));
  return found;
}

/** A session that belongs to no pool, and that the caller must close. */
export async function openSession(connection: Connection): Promise<Session> {
  const session = await open(connection, readSecret(connection.urlFrom).trim());
  try {
    await session.wake?.(() => undefined);
    return session;
  } catch (error) {
    await session.close();
    throw error;
  }
}

function poolOf(connection: Connection): Promise<Pool> {
  const url = readSecret(connection.urlFrom).trim();
  const { name, urlPrefixes, urlExample } = databaseOf(connection);
  if (!urlPrefixes.some((prefix) => url.startsWith(prefix))) {
    throw new Refusal("invalid", `${connection.urlFrom} does not hold a ${name} URL.`, {
      fix: `Write it as ${urlExample}.`,
    });
  }
  const pool = pools.get(url) ?? newPool(connection, url);
  pools.set(url, pool);
  pool.catch(() => pools.delete(url));
  return pool;
}

async function newPool(connection: Connection, url: string): Promise<Pool> {
  const first = await open(connection, url);
  const { isEmbedded = false } = first;
  const pool = { url, concurrency: isEmbedded ? 1 : connection.concurrency, idle: new Map(), isEmbedded };
  // This node may have to wait for another process, which needs an embedded database's only connection.
  if (isEmbedded) await first.close();
  else keepIdle(pool, first);
  return pool;
}

async function borrow(pool: Pool, connection: Connection, onNotice: (message: string) => void): Promise<Session> {
  for (;;) {
    const [idle, timer] = [...pool.idle].at(-1) ?? [];
    clearTimeout(timer);
    if (idle) pool.idle.delete(idle);
    const session = idle ?? (await open(connection, pool.url));
    try {
      await session.wake?.(onNotice);
      return session;
    } catch (error) {
      await session.close();
      if (!idle) throw error;
    }
  }
}

async function giveBack(pool: Pool, session: Session): Promise<void> {
  // The node's work is committed, so a session that cannot be reset is dropped and fails nothing.
  const isClean = await session.rest?.().then(
    () => true,
    () => false,
  );
  // Another process may be waiting for an embedded database's only connection.
  if (isClean && !pool.isEmbedded) keepIdle(pool, session);
  else await session.close();
}

function keepIdle(pool: Pool, session: Session): void {
  const timer = setTimeout(() => pool.idle.delete(session) && session.close(), IDLE_MS);
  pool.idle.set(session, timer.unref());
}

async function open(connection: Connection, url: string): Promise<Session> {
  const { name, urlFrom } = connection;
  const database = databaseOf(connection);
  try {
    const driver = await database.load();
    return Object.assign(await driver.open(url), { dialect: database.dialect });
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    throw new Refusal("unavailable", `The connection "${name}" could not be opened: ${message || code}`, {
      fix: `Check ${urlFrom} on the worker, and that the server is running.`,
    });
  }
}
