// Lends sessions to nodes. Idle ones are kept for a while, and do not keep the process alive.
import pLimit, { type LimitFunction } from "p-limit";
import type { Connection } from "../../../definitions/kinds/connection.ts";
import { Refusal } from "../../../rules/refusal.ts";
import type { NodeServices } from "../contract.ts";
import { readSecret } from "../secrets.ts";
import type { Session } from "./session.ts";

const IDLE_MS = 30_000;
const SCHEMES = { postgres: /^postgres(ql)?:\/\//, mysql: /^(mysql|mariadb):\/\// };

interface Pool {
  url: string;
  /** Counts nodes, not sessions: a node that held one session and waited for another could wait for ever. */
  turns: LimitFunction;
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
  { signal, log }: Pick<NodeServices, "signal" | "log">,
  use: (sessionFor: (index: number) => Session) => Promise<Result>,
): Promise<Result> {
  const wanted = await Promise.all(connections.map((connection) => connection && poolOf(connection)));
  const lent = new Map<Session, Pool>();
  const endTurns: (() => void)[] = [];
  const closing = new Map<Session, Promise<void>>();
  function closeAll(): Promise<unknown> {
    for (const session of lent.keys()) if (!closing.has(session)) closing.set(session, session.close());
    return Promise.all(closing.values());
  }
  signal.addEventListener("abort", closeAll);
  try {
    // Always in the same order, so that two syncs in opposite directions cannot hold each other up.
    const distinct = [...new Set(wanted.filter((pool) => pool !== undefined))].sort((a, b) => (a.url < b.url ? -1 : 1));
    for (const pool of distinct) endTurns.push(await takeTurn(pool, signal));
    const sessions: (Session | undefined)[] = [];
    for (const [index, pool] of wanted.entries()) {
      const connection = connections[index];
      const shared = pool?.isEmbedded ? sessions[wanted.indexOf(pool)] : undefined;
      const session = shared ?? (pool && connection && (await borrow(pool, connection, (text) => log("info", text))));
      if (session && pool) lent.set(session, pool);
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
  } finally {
    for (const endTurn of endTurns) endTurn();
  }
}

function poolOf(connection: Connection): Promise<Pool> {
  const url = readSecret(connection.urlFrom).trim();
  if (!SCHEMES[connection.kind].test(url)) {
    throw new Refusal("invalid", `${connection.urlFrom} does not hold a ${connection.kind} URL.`, {
      fix: `Write it as ${connection.kind}://USER:PASSWORD@HOST:PORT/DATABASE.`,
    });
  }
  const pool = pools.get(url) ?? newPool(connection, url);
  pools.set(url, pool);
  pool.catch(() => pools.delete(url));
  return pool;
}

async function newPool(connection: Connection, url: string): Promise<Pool> {
  const first = await open(connection, url);
  const { isEmbedded } = first;
  const pool = { url, turns: pLimit(isEmbedded ? 1 : connection.concurrency), idle: new Map(), isEmbedded };
  keepIdle(pool, first);
  return pool;
}

function takeTurn(pool: Pool, signal: AbortSignal): Promise<() => void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const giveUp = (): void => reject(signal.reason);
    signal.addEventListener("abort", giveUp);
    pool.turns(async () => {
      signal.removeEventListener("abort", giveUp);
      if (!signal.aborted) await new Promise<void>(resolve);
    });
  });
}

async function borrow(pool: Pool, connection: Connection, onNotice: (message: string) => void): Promise<Session> {
  for (;;) {
    const [idle, timer] = [...pool.idle].at(-1) ?? [];
    clearTimeout(timer);
    if (idle) pool.idle.delete(idle);
    const session = idle ?? (await open(connection, pool.url));
    try {
      await session.wake(onNotice);
      return session;
    } catch (error) {
      await session.close();
      if (!idle) throw error;
    }
  }
}

async function giveBack(pool: Pool, session: Session): Promise<void> {
  // The node's work is committed, so a session that cannot be reset is dropped and fails nothing.
  const isClean = await session.rest().then(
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

async function open({ name, kind, urlFrom }: Connection, url: string): Promise<Session> {
  try {
    return await (kind === "postgres"
      ? (await import("./postgres.ts")).openPostgres(url)
      : (await import("./mysql.ts")).openMysql(url));
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    throw new Refusal("unavailable", `The connection "${name}" could not be opened: ${message || code}`, {
      fix: `Check ${urlFrom} on the worker, and that the server is running.`,
    });
  }
}
