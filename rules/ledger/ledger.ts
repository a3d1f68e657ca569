import type { Catalog, Task, Trigger } from "../catalog/catalog.ts";
import { Refusal } from "../refusal.ts";
import { parseOccurrenceId, parseRunId, runId } from "./ids.ts";
import type {
  AuditEntry,
  Backfill,
  Cursor,
  DeadlineWatch,
  DurationWatch,
  EventOverride,
  Horizon,
  Incident,
  Judgment,
  NodeRun,
  Notice,
  Occurrence,
  Output,
  Receipt,
  ReleaseInput,
  Run,
  TaskOverride,
  Use,
  Wake,
} from "./records.ts";
import { type IndexDefinition, type Journal, Table } from "./table.ts";

/**
 * What a committed transition asks of Temporal, such as to start a run's workflow. Repeating one is harmless, and the
 * sweep makes up for one that is lost.
 */
export type Effect =
  | {
      kind: "start" | "stop" | "resume";
      run: Run /** For `resume`: the node whose wait was answered. */;
      node?: string;
    }
  | { kind: "judge"; trigger: Trigger }
  | { kind: "backfill"; backfill: Backfill };

/** Rows that are written and never read back by the rules. */
export interface Appended {
  outputs: Output[];
  notices: Notice[];
  audit: AuditEntry[];
}

/**
 * Work that the items of one action share. Without it each item would repeat that work, which takes quadratic time
 * between two large groups. The entries stay valid because an action handles upstream items first.
 */
export interface SharedWork {
  /** By key: the run whose release record other runs can reuse, or `null` if there was nothing to record. */
  releases: Map<string, Run | null>;
  /** The triggers' periods that already have a waiting rerun. So has everything downstream of them. */
  reruns: Set<string>;
}

export type TableName = { [Name in keyof Ledger]: Ledger[Name] extends { by: object } ? Name : never }[keyof Ledger];

const FEW_RUNS = 16;
const MAX_ROWS = 2_000_000;

export class Overloaded extends Refusal {
  constructor() {
    super("too-large", `That would read or change over ${MAX_ROWS.toLocaleString("en")} records.`, {
      fix: "Act on fewer periods, or on one group of tasks, at a time.",
    });
  }
}

const compare = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
type Numbered = { periodStart: number; period: string; number: number };
const oldestFirst = (a: Numbered, b: Numbered): number =>
  a.periodStart - b.periodStart || compare(a.period, b.period) || a.number - b.number;
const newestFirst = (a: Numbered, b: Numbered): number => oldestFirst(b, a);
const acrossTasks = (a: Run, b: Run): number => a.taskId - b.taskId || oldestFirst(a, b);

/**
 * Everything that a transition reads and writes. Rules are plain functions of a ledger, so the engine, `why`, previews
 * and the simulator all run the same ones. Each index here has its query in `store/ledger-tables.ts`.
 */
export class Ledger {
  catalog: Catalog;
  now: number;
  effects: Effect[] = [];
  appended: Appended = { outputs: [], notices: [], audit: [] };
  /** Skips recording what released each run and what each judgment waits for. Set by simulations that need neither. */
  terse = false;
  /** Tasks in which some run may now start, with the periods that changed. `admit` works through them. */
  turns = new Map<Task, string[]>();
  /** Pools in which some run may now start, as `project/pool`. */
  readonly poolTurns = new Set<string>();
  /** Set while an action on many items is carried out. */
  shared: SharedWork | null = null;

  readonly runs;
  readonly nodes;
  readonly occurrences;
  readonly releases;
  readonly judgments;
  readonly wakes;
  readonly uses;
  readonly cursors;
  readonly taskOverrides;
  readonly eventOverrides;
  readonly backfills;
  readonly deadlines;
  readonly durationWatches;
  readonly incidents;
  readonly receipts;
  readonly horizons;
  readonly #journal: Journal | null;

  /** Without a journal the ledger holds every fact there is. */
  constructor(catalog: Catalog, now: number, journal: Journal | null = null) {
    this.catalog = catalog;
    this.now = now;
    this.#journal = journal;
    const table =
      <Row extends object>(name: string) =>
      <Name extends string>(indexes: Record<Name, IndexDefinition<Row>>): Table<Row, Name> =>
        new Table(name, journal, indexes);

    this.runs = table<Run>("runs")({
      period: { key: (run) => run.taskId, subkey: (run) => run.period, order: (a, b) => b.number - a.number },
      id: { key: runId },
      newest: { key: (run) => run.taskId, order: newestFirst },
      oldest: { key: (run) => run.taskId, order: oldestFirst },
      stage: {
        key: (run) => (run.stage ? run.taskId : null),
        subkey: (run) => run.stage as string,
        order: oldestFirst,
        follows: ["stage"],
      },
      poolQueue: {
        key: (run) => (run.status === "queued" ? run.pool : null),
        subkey: (run) => run.project,
        order: (a, b) =>
          Number(a.stage === "backfill") - Number(b.stage === "backfill") ||
          a.priority - b.priority ||
          (a.queuedAt as number) - (b.queuedAt as number) ||
          acrossTasks(a, b),
        follows: ["status", "stage", "pool", "priority", "queuedAt"],
      },
      poolAge: {
        key: (run) => (run.status === "queued" ? run.pool : null),
        subkey: (run) => run.project,
        order: (a, b) => (a.queuedAt as number) - (b.queuedAt as number) || acrossTasks(a, b),
        follows: ["status", "pool", "queuedAt"],
      },
      poolSlots: {
        key: (run) => (run.status === "running" ? run.pool : null),
        subkey: (run) => run.project,
        order: acrossTasks,
        follows: ["status", "pool"],
      },
      limit: {
        key: (run) => (run.limitAt === null ? null : run.project),
        order: (a, b) => (a.limitAt as number) - (b.limitAt as number) || acrossTasks(a, b),
        follows: ["limitAt"],
      },
      release: { key: (run) => run.releaseId, order: acrossTasks, follows: ["releaseId"] },
    });
    this.nodes = table<NodeRun>("nodes")({
      name: { key: (node) => node.name, subkey: (node) => node.runId },
      unfinished: {
        key: (node) => (node.status === "ready" || node.status === "running" ? node.runId : null),
        order: (a, b) => compare(a.name, b.name),
        follows: ["status"],
      },
    });
    this.occurrences = table<Occurrence>("occurrences")({
      period: { key: (each) => each.event, subkey: (each) => each.period, order: (a, b) => b.number - a.number },
      newest: { key: (each) => each.event, order: newestFirst },
      received: { key: (each) => each.event, order: (a, b) => b.receivedAt - a.receivedAt || newestFirst(a, b) },
    });
    this.releases = table<ReleaseInput>("releases")({
      release: { key: (each) => each.releaseId, order: (a, b) => compare(b.input, a.input) },
      input: { key: (each) => each.input, order: (a, b) => compare(a.releaseId, b.releaseId) },
    });
    const latestPeriod = (a: Judgment, b: Judgment): number =>
      b.periodStart - a.periodStart || compare(b.period, a.period);
    this.judgments = table<Judgment>("judgments")({
      period: { key: (each) => each.triggerId, subkey: (each) => each.period },
      newest: { key: (each) => each.triggerId, order: latestPeriod },
      open: { key: (each) => (each.state === "open" ? each.triggerId : null), order: latestPeriod, follows: ["state"] },
    });
    this.wakes = table<Wake>("wakes")({
      trigger: {
        key: (wake) => wake.triggerId,
        order: (a, b) => a.at - b.at || compare(a.period, b.period) || a.ordinal - b.ordinal,
      },
      base: {
        key: (wake) => wake.baseId,
        order: (a, b) =>
          a.at - b.at || compare(a.period, b.period) || a.ordinal - b.ordinal || a.triggerId - b.triggerId,
      },
    });
    this.uses = table<Use>("uses")({ trigger: { key: (use) => use.triggerId } });
    this.cursors = table<Cursor>("cursors")({
      schedule: { key: (each) => each.schedule, subkey: (each) => each.project },
    });
    this.taskOverrides = table<TaskOverride>("taskOverrides")({ task: { key: (each) => each.taskId } });
    this.eventOverrides = table<EventOverride>("eventOverrides")({ event: { key: (each) => each.event } });
    this.backfills = table<Backfill>("backfills")({
      id: { key: (each) => each.id },
      running: {
        key: (each) => (each.status === "running" ? each.taskId : null),
        order: (a, b) => compare(a.id, b.id),
        follows: ["status"],
      },
    });
    this.deadlines = table<DeadlineWatch>("deadlines")({
      task: { key: (each) => each.taskId },
      due: {
        key: (each) => each.project,
        order: (a, b) => a.checkAt - b.checkAt || a.taskId - b.taskId,
        follows: ["checkAt"],
      },
    });
    this.durationWatches = table<DurationWatch>("durationWatches")({
      run: { key: (each) => each.runId },
      due: { key: (each) => each.project, order: (a, b) => a.checkAt - b.checkAt || compare(a.runId, b.runId) },
    });
    this.incidents = table<Incident>("incidents")({
      period: {
        key: (each) => each.taskId,
        subkey: (each) => each.period,
        order: (a, b) => compare(a.project, b.project) || compare(a.channel, b.channel),
      },
      key: {
        key: (each) => each.key,
        subkey: (each) => each.channel,
        order: (a, b) => compare(a.project, b.project) || a.taskId - b.taskId,
      },
    });
    this.horizons = table<Horizon>("horizons")({ subject: { key: (each) => each.subject } });
    this.receipts = table<Receipt>("receipts")({ key: { key: (each) => each.key } });
  }

  /** The transition has read rows that are not loaded. The store will undo it, load them, and run it again. */
  get isIncomplete(): boolean {
    return this.#journal !== null && this.#journal.gaps.size > 0;
  }

  /** Limits memory. Even an action on a few items can touch many rows, through wide inputs or everything downstream. */
  refuseIfOverloaded(): void {
    if (this.#journal && this.#journal.changes.length + this.#journal.gaps.size > MAX_ROWS) throw new Overloaded();
  }

  run(id: string): Run | undefined {
    const parts = parseRunId(id);
    if (!parts) return undefined;
    const { taskId, period, number } = parts;
    // Loading the whole period suits most callers. But a queue can put thousands of runs in one, so old ones go by id.
    const newest = this.runs.by.period.find(taskId, period);
    if (newest && newest.number - number > FEW_RUNS) return this.runs.by.id.find(runId(parts));
    return this.runs.by.period.find(taskId, period, (run) => run.number === number);
  }

  occurrence(id: string): Occurrence | undefined {
    const parts = parseOccurrenceId(id);
    return parts && this.occurrences.by.period.find(parts.event, parts.period, ({ number }) => number === parts.number);
  }

  taskOf(run: Pick<Run, "taskId">): Task {
    return this.catalog.tasks.get(run.taskId) as Task;
  }

  /** A task's state for a period: its newest run that is neither partial nor aside. */
  stateOf(taskId: number, period: string): Run | undefined {
    return this.runs.by.period.find(taskId, period, countsAsState);
  }

  addDetails(run: Run, details: Run["details"]): void {
    this.runs.update(run, { details: { ...run.details, ...details } });
  }
}

export function countsAsState(run: Pick<Run, "details">): boolean {
  return run.details.until === undefined && !run.details.aside;
}
