// How long runs and nodes take to start, against the baseline and the floor.
import { type Job, names } from "../job.ts";
import { alternate, faster, figure, type Line, median, percentile, type Rounds, within } from "../measure.ts";
import type { Servers } from "../servers.ts";
import { type Kind, type Round, type Side, withSides } from "../sides.ts";

const BURST = 200;
const RUNS_IN_PROJECT = 25;
const ONE_NODE = [["run"]];

interface Measurement {
  kind: Kind;
  rounds: Round[];
  costs: Awaited<ReturnType<Side["costs"]>>;
}

function measure(servers: Servers, wanted: [Kind, Job][], path: string, rounds: Rounds): Promise<Measurement[]> {
  return withSides(servers, wanted, async (sides) => {
    const results = await alternate(sides, rounds, (side) => side.runRound(path));
    return Promise.all(
      sides.map(async ({ kind, costs }, index) => ({
        kind,
        rounds: results[index] ?? [],
        costs: await costs(),
      })),
    );
  });
}

function measureWithBaseline(servers: Servers, job: Job, counts: Rounds): Promise<Measurement[]> {
  const wanted = (["Tidegate", "baseline"] as const).map((kind): [Kind, Job] => [kind, job]);
  return measure(servers, wanted, "events/go", counts);
}

const timeAt = ({ marks }: Round, index: number): number => marks.at(index)?.at as number;

function compared(
  work: string,
  measured: Measurement[],
  msOf: (rounds: Round[]) => number,
  target?: number,
  show = (ms: number): string => figure(ms, "ms"),
): Line {
  const [ours, theirs] = measured.map(({ rounds }) => msOf(rounds)) as [number, number];
  return { work, tidegate: show(ours), against: `baseline: ${show(theirs)}`, ...faster(theirs / ours, target) };
}

function costLine([ours, ...others]: Measurement[]): Line {
  const text = ({ costs }: Measurement): string =>
    [costs.events, costs.statements, costs.roundTrips, costs.cpuMs].map((each) => figure(each)).join(" / ");
  return {
    work: `… cost of a run (rounds: ${ours?.rounds.length})`,
    tidegate: text(ours as Measurement),
    against: others.map((other) => `${other.kind}: ${text(other)}`).join("; "),
    ratio: "",
    target: "",
  };
}

export async function handOver(servers: Servers, asked?: number): Promise<Line[]> {
  const groups = names("task", 10).map((name) => [name]);
  const measured = await measureWithBaseline(servers, { groups, stages: ONE_NODE }, { warmUp: 1, usual: 5, asked });
  const each = (round: Round): number => (timeAt(round, -1) - timeAt(round, 0)) / (groups.length - 1);
  return [
    compared("Hand-over, in a chain of 10 groups", measured, (all) => median(all.map(each)), 2.5),
    costLine(measured),
  ];
}

export async function eventToNode(servers: Servers, asked?: number): Promise<Line[]> {
  const measured = await measureWithBaseline(
    servers,
    { groups: [["task"]], stages: ONE_NODE },
    { warmUp: 3, usual: 200, asked },
  );
  const at = (share: number) => (all: Round[]) =>
    percentile(
      all.map((round) => timeAt(round, 0)),
      share,
    );
  return [
    compared("HTTP event → first node, p50", measured, at(0.5), 2),
    compared("HTTP event → first node, p99", measured, at(0.99)),
    costLine(measured),
  ];
}

/** One job serves both: a group of 200 tasks, and a group that waits for it. */
export async function burstAndFanIn(servers: Servers, asked?: number): Promise<Line[]> {
  const job = { groups: [names("task", BURST), ["after"]], stages: ONE_NODE };
  const measured = await measureWithBaseline(servers, job, { usual: 3, asked });
  const of = (ms: (round: Round) => number) => (all: Round[]) => median(all.map(ms));
  const show = (ms: number): string => figure((BURST * 1000) / ms, "runs/s");
  const untilClosed = of(({ closedMs }) => closedMs);
  const toNextGroup = of((round) => timeAt(round, -1));
  const afterLastNode = of((round) => timeAt(round, -1) - timeAt(round, -2));
  return [
    compared("Burst of 200 one-node runs, until every workflow has closed", measured, untilClosed, 2, show),
    compared("Fan-in: those 200 released → next group's node", measured, toNextGroup),
    compared("… from the last of the 200 nodes", measured, afterLastNode),
    costLine(measured),
  ];
}

/** The projects share one database and one Temporal server. */
export async function projects(servers: Servers, asked?: number): Promise<Line[]> {
  const job = { groups: [names("task", RUNS_IN_PROJECT)], stages: ONE_NODE };
  const compare = async (all: Side[]): Promise<Line[]> => {
    const rates = await alternate([all, all.slice(0, 1)], { warmUp: 1, usual: 3, asked }, async (sides) => {
      const rounds = await Promise.all(sides.map((side) => side.runRound("events/go")));
      return (sides.length * RUNS_IN_PROJECT * 1000) / Math.max(...rounds.map(({ closedMs }) => closedMs));
    });
    const [four, one] = rates.map(median) as [number, number];
    const work = `Four projects, each with a burst of ${RUNS_IN_PROJECT}`;
    const against = `one project: ${figure(one, "runs/s")}`;
    return [{ work, tidegate: figure(four, "runs/s"), against, ...faster(four / one) }];
  };
  const wanted = Array.from({ length: 4 }, (): [Kind, Job] => ["Tidegate", job]);
  return withSides(servers, wanted, compare, await servers.newDatabase());
}

async function againstFloor(servers: Servers, work: string, stages: string[][], asked?: number): Promise<Line[]> {
  const job = { groups: [["task"]], stages };
  const wanted: [Kind, Job][] = [
    ["Tidegate", job],
    ["Tidegate", { ...job, quick: true }],
    ["floor", job],
  ];
  const measured = await measure(servers, wanted, "tasks/task/runs", { warmUp: 1, usual: 5, asked });
  const [ordinary, quick, floor] = measured as [Measurement, Measurement, Measurement];
  const msOf = ({ rounds }: Measurement): number => median(rounds.map((round) => timeAt(round, -1)));
  const against = `floor: ${figure(msOf(floor), "ms")}`;
  return [
    { work, tidegate: figure(msOf(ordinary), "ms"), against, ...within(msOf(ordinary) / msOf(floor), 1.15) },
    costLine([ordinary, floor]),
    { work: `${work}, quick`, tidegate: figure(msOf(quick), "ms"), against, ...faster(msOf(floor) / msOf(quick), 5) },
    costLine([quick]),
  ];
}

export function chain(servers: Servers, asked?: number): Promise<Line[]> {
  return againstFloor(
    servers,
    "A chain of 40 nodes",
    names("node", 40).map((name) => [name]),
    asked,
  );
}

export function fanOut(servers: Servers, asked?: number): Promise<Line[]> {
  return againstFloor(servers, "A fan-out of 200 nodes", [names("node", 200), ["join"]], asked);
}
