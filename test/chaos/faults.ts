import { setTimeout } from "node:timers/promises";
import postgres from "postgres";
import { childrenOf } from "../../activities/processes/memory.ts";
import { type Cluster, until } from "./cluster.ts";
import type { Attempt } from "./project/journal.ts";
import type { Traffic } from "./traffic.ts";

/** Above the time for which a frozen worker can hold a lock, plus that for which it can hold a node. */
const MAX_FREEZE_MS = 50_000;
const MAX_WAIT_MS = 30_000;

export interface Scene {
  cluster: Cluster;
  traffic: Traffic;
  /** A seeded whole number from 0 up to, but not at, the limit. */
  below(limit: number): number;
}

/** With how many of each there are in a round. */
export const FAULTS: Record<string, [count: number, inject: (scene: Scene) => Promise<unknown>]> = {
  "kill -9 a worker": [3, ({ cluster, below }) => killed(cluster.workers[below(2)])],
  "kill -9 an API process": [3, killApi],
  "crash and restart Temporal": [1, ({ cluster }) => cluster.temporal.restart("SIGKILL")],
  // SIGQUIT is its immediate shutdown, after which it recovers as from a crash.
  "restart PostgreSQL": [2, ({ cluster, below }) => cluster.postgres.restart(below(2) ? "SIGQUIT" : "SIGINT")],
  "freeze a worker": [1, freezeWorker],
  "two deploys at once": [2, deployTwice],
  "kill a deploy halfway": [2, killDeploy],
  "change members": [1, ({ traffic }) => traffic.addDepartedShop()],
  "repeat events": [2, repeatEvents],
  "reorder events": [3, reorderEvents],
};

async function killed(process: Cluster["workers"][number]): Promise<void> {
  await process.signal("SIGKILL");
  await process.ready;
}

/** With a request under way, which it may have stored and not yet answered. */
async function killApi({ cluster, traffic, below }: Scene): Promise<void> {
  void traffic.send("orders", traffic.nextOrder());
  const api = cluster.apis[traffic.sent.length % 2];
  await setTimeout(below(30));
  await killed(api);
}

/** Stops a worker in the middle of a node, and wakes it once another worker has started that node. */
export async function freezeWorker({ cluster, traffic }: Omit<Scene, "below">): Promise<void> {
  const period = traffic.nextPeriod();
  const attempts = (): Attempt[] =>
    cluster.journal().filter((entry) => entry.kind === "start" && entry.period === period && entry.node === "slow");
  await Promise.all([traffic.send("left", period), traffic.send("right", period)]);
  const first = await until(MAX_WAIT_MS, () => attempts()[0]);
  const { pid } = (cluster.workers.find(({ child }) => child.pid === first?.pid) ?? cluster.workers[0]).child;
  // As when its machine is paused: its node processes stop too.
  const family = [pid, ...childrenOf(pid).map(Number)];
  for (const each of family) process.kill(each, "SIGSTOP");
  cluster.note({ kind: "frozen", pid });
  await until(MAX_FREEZE_MS, () => attempts().some((attempt) => attempt.pid !== pid));
  cluster.note({ kind: "thawed", pid });
  for (const each of family.reverse()) process.kill(each, "SIGCONT");
}

let variant = 0;

async function deployTwice({ cluster, traffic }: Scene): Promise<void> {
  // One writes to the database itself, and one goes through the API.
  const deploys = [{}, { TIDEGATE_URL: cluster.urls[0] }].map((way) =>
    cluster.tidegate(["deploy"], { ...way, CHAOS_VARIANT: `${++variant}` }),
  );
  for (const { failed, stderr } of await Promise.all(deploys))
    if (failed) traffic.surprises.push(`A deploy failed: ${stderr}`);
}

/** Either as soon as it has a transaction open, or between its commit and its changes to Temporal's Schedules. */
async function killDeploy({ cluster, below }: Scene): Promise<void> {
  const sql = postgres(cluster.postgres.url, { max: 1 });
  const [{ before }] = await sql`select max(id) as before from tidegate.deploys`;
  const inTransaction = below(2) === 0;
  const deploy = cluster.tidegate(["deploy"], { CHAOS_VARIANT: `${++variant}` });
  const isHalfway = async (): Promise<boolean> => {
    const [{ committed, locked }] = await sql`
      select (select max(id) from tidegate.deploys) > ${before} as committed,
        exists(select from pg_locks where locktype = 'advisory' and objid = 0 and mode = 'ExclusiveLock' and granted) as locked`;
    return committed || (inTransaction && locked);
  };
  while (deploy.exitCode === null && !(await isHalfway())) await setTimeout(5);
  deploy.kill("SIGKILL");
  await Promise.all([deploy, sql.end()]);
}

/** Two of the newest, which may still be under way, and two of any age, each to both API processes at once. */
function repeatEvents({ traffic, below }: Scene): Promise<unknown> {
  const { sent } = traffic;
  const again = [...sent.slice(-2), sent[below(sent.length)], sent[below(sent.length)]];
  return Promise.all(again.flatMap((each) => [traffic.send(...each), traffic.send(...each)]));
}

/** The later period first, and the second input of each before its first. */
async function reorderEvents({ traffic, below }: Scene): Promise<void> {
  const periods = [traffic.nextPeriod(), traffic.nextPeriod()].reverse();
  for (const event of ["right", "left"]) {
    for (const period of periods) {
      await traffic.send(event, period);
      await setTimeout(below(500));
    }
  }
}
