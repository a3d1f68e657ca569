// How each table of the ledger is stored, and the query behind each of its indexes.
import type { Appended, Ledger, TableName } from "../rules/ledger/ledger.ts";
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
} from "../rules/ledger/records.ts";
import type { Table } from "../rules/ledger/table.ts";
import { Shape } from "./columns.ts";

export interface StoredTable<Record extends object = object, Index extends string = string> {
  shape: Shape<Record>;
  identity: (keyof Record & string)[];
  /** Written once, and left out when loading. */
  unread?: (keyof Record & string)[];
  /** A new row takes the next number. If another writer took that first, the write must fail and not replace its row. */
  numbered?: true;
  /**
   * Its rows come and go so fast that PostgreSQL's statistics for it are usually wrong. Only the ledger may update it.
   */
  churns?: true;
  /** An assignment that is added to each UPDATE. */
  touch?: string;
  /** A condition on `key` and `subkey`, and the index's order. */
  indexes: { [Name in Index]: [where: string, order?: string] };
}

type Stored<Name extends TableName> =
  Ledger[Name] extends Table<infer Record, infer Index> ? StoredTable<Record, Index> : never;

// An order written as an expression keeps the planner from walking a whole index that happens to have that order.
const OLDEST = "period_start, period, number";
const NEWEST = "period_start desc, period desc, number desc";

export const TABLES: { [Name in TableName]: Stored<Name> } = {
  runs: {
    shape: new Shape<Run>("runs", {
      project: "text",
      taskId: "int",
      period: "text",
      number: "int",
      periodStart: "time",
      periodEnd: "time",
      status: "text",
      stage: "text",
      cause: "text",
      reason: "text",
      generation: "int",
      triggerId: "int",
      downstream: "text",
      releaseId: "text",
      stale: "boolean",
      dry: "boolean",
      version: "text",
      priority: "int",
      pool: "text",
      scheduledAt: "time",
      createdAt: "time",
      queuedAt: "time",
      startedAt: "time",
      endedAt: "time",
      limitAt: "time",
      workflowId: "text",
      nodesLeft: "int",
      details: "json",
    }),
    identity: ["taskId", "period", "number"],
    numbered: true,
    touch: "changed_at = clock_timestamp()",
    indexes: {
      period: ["task_id = gap.key::int and period = gap.subkey", "number desc"],
      id: [
        `task_id = split_part(gap.key, '_', 1)::int and period = split_part(gap.key, '_', 2)
          and number = split_part(gap.key, '_', 3)::int`,
      ],
      newest: ["task_id = gap.key::int", NEWEST],
      oldest: ["task_id = gap.key::int", OLDEST],
      stage: ["task_id = gap.key::int and stage = gap.subkey", OLDEST],
      poolQueue: [
        "status = 'queued' and pool = gap.key and project = gap.subkey",
        `(stage = 'backfill'), priority, queued_at, task_id, ${OLDEST}`,
      ],
      poolAge: ["status = 'queued' and pool = gap.key and project = gap.subkey", `queued_at, task_id, ${OLDEST}`],
      poolSlots: ["status = 'running' and pool = gap.key and project = gap.subkey", `task_id + 0, ${OLDEST}`],
      limit: ["limit_at is not null and project = gap.key", `limit_at, task_id, ${OLDEST}`],
      release: ["release_id = gap.key", `task_id + 0, ${OLDEST}`],
    },
  },
  nodes: {
    shape: new Shape<NodeRun>("nodes", {
      runId: "text",
      name: "text",
      status: "text",
      edgesTaken: "int",
      edgesLost: "int",
      attempts: "json",
      lease: "int",
      losses: "int",
      readyAt: "time",
      attemptAt: "time",
      endedAt: "time",
      reason: "text",
      timedOut: "boolean",
      chose: "text",
      keptFrom: "text",
      invoked: "text",
      wait: "json",
      answer: "json",
      callbackHashes: "json",
    }),
    identity: ["runId", "name"],
    indexes: {
      name: ["run_id = gap.subkey and name = gap.key"],
      unfinished: ["run_id = gap.key and status in ('ready', 'running')", "name"],
    },
  },
  occurrences: {
    shape: new Shape<Occurrence>("occurrences", {
      event: "text",
      period: "text",
      number: "int",
      periodStart: "time",
      receivedAt: "time",
      revokedAt: "time",
      sentBy: "text",
      digest: "text",
      payload: "json",
      secrets: "json",
    }),
    identity: ["event", "period", "number"],
    numbered: true,
    unread: ["payload", "secrets"],
    indexes: {
      period: ["event = gap.key and period = gap.subkey", "number desc"],
      newest: ["event = gap.key", NEWEST],
      received: ["event = gap.key", `received_at desc, ${NEWEST}`],
    },
  },
  releases: {
    shape: new Shape<ReleaseInput>("releases", { releaseId: "text", input: "text" }),
    identity: ["releaseId", "input"],
    indexes: { release: ["release_id = gap.key", "input desc"], input: ["input = gap.key", "release_id || ''"] },
  },
  judgments: {
    shape: new Shape<Judgment>("judgments", {
      triggerId: "int",
      period: "text",
      periodStart: "time",
      periodEnd: "time",
      state: "text",
      outcome: "text",
      tickAt: "time",
      reopenedAt: "time",
      watch: "int",
      reason: "text",
    }),
    identity: ["triggerId", "period"],
    indexes: {
      period: ["trigger_id = gap.key::int and period = gap.subkey"],
      newest: ["trigger_id = gap.key::int", "period_start desc, period desc"],
      open: ["trigger_id = gap.key::int and state = 'open'", "period_start desc, period desc"],
    },
  },
  wakes: {
    shape: new Shape<Wake>("wakes", { triggerId: "int", baseId: "int", at: "time", period: "text", ordinal: "int" }),
    identity: ["triggerId", "at", "period", "ordinal"],
    churns: true,
    indexes: {
      trigger: ["trigger_id = gap.key::int", "at, period, ordinal"],
      base: ["base_id = gap.key::int", "at, period, ordinal, trigger_id"],
    },
  },
  uses: {
    shape: new Shape<Use>("uses", { triggerId: "int", inputs: "json" }),
    identity: ["triggerId"],
    indexes: { trigger: ["trigger_id = gap.key::int"] },
  },
  cursors: {
    shape: new Shape<Cursor>("cursors", { project: "text", schedule: "text", nextAt: "time" }),
    identity: ["project", "schedule"],
    indexes: { schedule: ["project = gap.subkey and schedule = gap.key"] },
  },
  taskOverrides: {
    shape: new Shape<TaskOverride>("task_overrides", {
      taskId: "int",
      mode: "text",
      modeBeforePause: "text",
      priority: "text",
      owner: "text",
      resourceGroup: "text",
      heldPeriods: "json",
      pausedMembers: "json",
    }),
    identity: ["taskId"],
    indexes: { task: ["task_id = gap.key::int"] },
  },
  eventOverrides: {
    shape: new Shape<EventOverride>("event_overrides", { event: "text", validity: "json", description: "text" }),
    identity: ["event"],
    indexes: { event: ["event = gap.key"] },
  },
  backfills: {
    shape: new Shape<Backfill>("backfills", {
      id: "text",
      project: "text",
      taskId: "int",
      status: "text",
      firstPeriod: "text",
      lastPeriod: "text",
      order: "text",
      concurrency: "int",
      downstream: "text",
      params: "json",
      force: "boolean",
      downstreamTasks: "json",
      leftFrom: "time",
      leftTo: "time",
      total: "int",
      underWay: "json",
      succeeded: "int",
      unsuccessful: "int",
      blocked: "int",
      blockedPeriods: "json",
      createdBy: "text",
      createdAt: "time",
      endedAt: "time",
    }),
    identity: ["id"],
    indexes: { id: ["id = gap.key"], running: ["task_id = gap.key::int and status = 'running'", "id || ''"] },
  },
  deadlines: {
    shape: new Shape<DeadlineWatch>("deadlines", {
      taskId: "int",
      project: "text",
      period: "text",
      deadlineAt: "time",
      checkAt: "time",
      warned: "boolean",
    }),
    identity: ["taskId"],
    indexes: { task: ["task_id = gap.key::int"], due: ["project = gap.key", "check_at, task_id"] },
  },
  durationWatches: {
    shape: new Shape<DurationWatch>("duration_watches", {
      runId: "text",
      project: "text",
      usualMs: "bigint",
      checkAt: "time",
    }),
    identity: ["runId"],
    indexes: { run: ["run_id = gap.key"], due: ["project = gap.key", "check_at, run_id"] },
  },
  incidents: {
    shape: new Shape<Incident>("incidents", {
      taskId: "int",
      period: "text",
      project: "text",
      channel: "text",
      key: "text",
      told: "boolean",
      awaitsRecovery: "boolean",
      openedAt: "time",
    }),
    identity: ["taskId", "period", "project", "channel"],
    indexes: {
      period: ["task_id = gap.key::int and period = gap.subkey", "project, channel"],
      key: ["incidents.key = gap.key and channel = gap.subkey", "project, task_id"],
    },
  },
  horizons: {
    shape: new Shape<Horizon>("horizons", { subject: "text", through: "time", number: "int" }),
    identity: ["subject"],
    indexes: { subject: ["subject = gap.key"] },
  },
  receipts: {
    shape: new Shape<Receipt>("receipts", { key: "text", digest: "text", answer: "json", createdAt: "time" }),
    identity: ["key"],
    indexes: { key: ["key = gap.key"] },
  },
};

export const APPENDED: { [Name in keyof Appended]: Shape<Appended[Name][number]> } = {
  outputs: new Shape<Output>("outputs", { runId: "text", node: "text", output: "json", secrets: "json" }),
  notices: new Shape<Notice>("notices", {
    project: "text",
    channel: "text",
    kind: "text",
    taskId: "int",
    period: "text",
    runId: "text",
    title: "text",
    text: "text",
    createdAt: "time",
    priority: "int",
    incident: "text",
    gathers: "boolean",
  }),
  audit: new Shape<AuditEntry>("audit", {
    at: "time",
    project: "text",
    actor: "text",
    action: "text",
    taskId: "int",
    subject: "text",
    details: "json",
  }),
};
