import { createHash } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { Guard } from "./build-copy.ts";
import { check, type Findings } from "./check.ts";
import { type Cluster, startCluster, until } from "./cluster.ts";
import { FAULTS, type Scene } from "./faults.ts";
import { Traffic } from "./traffic.ts";
import { checkWaits, Operator } from "./waits.ts";

const MINUTE = 60_000;
/** Work counts as stuck once none of it has ended for this long. That is far above every timeout that it waits out. */
const TIMEOUT_MS = 120_000;
const MAX_RUNS_OWED = 50;
const CATCH_UP_MS = 20_000;

export interface ChaosOptions {
  seed: number;
  /** The names of the faults to inject. The seed sets their order. */
  faults: string[];
  without?: Guard | undefined;
  say?(line: string): void;
}

/** Every kind of fault is in each round. */
export function rounds(count: number): string[] {
  return Object.entries(FAULTS).flatMap(([name, [each]]) => Array(each * count).fill(name));
}

/** The journal and the processes' logs are left in `folder` if the promise is broken with every guard in place. */
export async function runChaos(options: ChaosOptions): Promise<Findings & { folder: string }> {
  const { seed, faults, without, say } = options;
  let draws = 0;
  const below = (limit: number): number =>
    createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() % limit;
  const order = faults.map((name) => ({ name, place: below(2 ** 32) })).sort((a, b) => a.place - b.place);

  const cluster = await startCluster({ without });
  const scene = { cluster, traffic: new Traffic(cluster), below };
  const operator = new Operator(cluster);
  let keepFolder = true;
  try {
    for (const [index, { name }] of order.entries()) {
      // On a slow machine faults would otherwise outrun the work, and meet only a backlog.
      await until(CATCH_UP_MS, () => check(cluster.journal()).missing.length <= MAX_RUNS_OWED);
      // Once broken it stays broken.
      if (check(cluster.journal()).broken.length > 0) break;
      say?.(`${index + 1}/${order.length} ${name}`);
      operator.startRun();
      await amidTraffic(scene, name);
    }
    if (check(cluster.journal()).broken.length > 0) operator.dismiss();
    await Promise.all([scene.traffic.idle(), operator.idle()]);
    for (let at = Math.ceil(cluster.deployedAt / MINUTE) * MINUTE; at <= Date.now(); at += MINUTE)
      cluster.note({ kind: "due", period: new Date(at).toISOString().slice(0, 16) });
    say?.("Waiting for the work to end.");
    const stuck = await settle(cluster);
    const findings = check(cluster.journal());
    const crashes = cluster.crashes().map((output) => `A process ended by itself: ${output}`);
    findings.broken.push(
      ...stuck,
      ...scene.traffic.surprises,
      ...crashes,
      ...operator.stuck,
      ...checkWaits(cluster.journal()),
    );
    keepFolder = !without && findings.broken.length + findings.missing.length > 0;
    return { ...findings, folder: cluster.folder };
  } finally {
    operator.dismiss();
    await cluster.stop(keepFolder);
  }
}

/** Starts a period and an order, so that the fault meets work at some stage, and sends the last input during it. */
async function amidTraffic(scene: Scene, name: string): Promise<void> {
  const { cluster, traffic, below } = scene;
  const period = traffic.nextPeriod();
  void traffic.send("left", period);
  void traffic.send("orders", traffic.nextOrder());
  await setTimeout(below(2500));
  cluster.note({ kind: "fault", name });
  const during = setTimeout(below(1000)).then(() => void traffic.send("right", period));
  await Promise.all([FAULTS[name][1](scene), during]);
}

/** Waits while work still ends, and names the runs that then stay running or queued. */
async function settle(cluster: Cluster): Promise<string[]> {
  let findings = check(cluster.journal());
  while (findings.missing.length > 0 && findings.broken.length === 0) {
    const before = findings.missing.length;
    const moved = await until(TIMEOUT_MS, () => {
      findings = check(cluster.journal());
      return findings.missing.length < before;
    });
    if (!moved) break;
  }
  if (findings.broken.length > 0 || findings.missing.length > 0) return [];
  let stuck: string[] = [];
  await until(TIMEOUT_MS, async () => {
    const path = "/v1/runs?status=queued,running,failed,terminated&limit=1000";
    const { items } = await (await cluster.request(0, path)).json();
    stuck = items
      .filter(({ task, status }) => task !== "doomed" || status !== "terminated")
      .map(({ task, period, status, reason }) => `${task} ${period} is ${status}: ${reason}`);
    return stuck.length === 0;
  });
  return stuck;
}
