// Which project each row belongs to, and so which lock a transition must hold to change it.
import type { Catalog } from "../catalog/catalog.ts";
import type { Ledger, TableName } from "./ledger.ts";
import type { Change } from "./table.ts";

type RowOf<Name extends TableName> = Parameters<Ledger[Name]["insert"]>[0];
/** `undefined` for a row that belongs to no project. */
type Owner<Row> = (row: Row, catalog: Catalog) => string | undefined;

const named: Owner<{ project: string }> = ({ project }) => project;
const ofTrigger: Owner<{ triggerId: number }> = ({ triggerId }, { triggers }) => triggers.get(triggerId)?.project;
const ofEvent: Owner<{ event: string }> = ({ event }) => event.split("/")[0];
/** The ids of runs and releases start with a task's id. */
const ofTaskIn: Owner<string> = (id, { tasks }) => tasks.get(Number.parseInt(id, 10))?.project;

const OWNERS: { [Name in TableName]: Owner<RowOf<Name>> } = {
  runs: named,
  nodes: ({ runId }, catalog) => ofTaskIn(runId, catalog),
  occurrences: ofEvent,
  releases: ({ releaseId }, catalog) => ofTaskIn(releaseId, catalog),
  judgments: ofTrigger,
  wakes: ofTrigger,
  uses: ofTrigger,
  cursors: named,
  taskOverrides: ({ taskId }, { tasks }) => tasks.get(taskId)?.project,
  eventOverrides: ofEvent,
  backfills: named,
  deadlines: named,
  durationWatches: named,
  incidents: named,
  horizons: ({ subject }, catalog) =>
    subject.includes("/") ? ofEvent({ event: subject }, catalog) : ofTaskIn(subject, catalog),
  receipts: () => undefined,
};

/** Projects that wait for or invoke each other share a lock, which bears the name of the first. */
export function lockOf(catalog: Catalog, project: string): string {
  return catalog.projects.get(project)?.linked[0] ?? project;
}

/** A transition changed a row that another transaction could be changing too. */
export class OutsideLock extends Error {}

/** Throws unless every changed row belongs to a project that `lock` covers. */
export function assertUnderLock(catalog: Catalog, lock: string, changes: Change[]): void {
  for (const { table, row } of changes) {
    const project = (OWNERS[table as TableName] as Owner<object>)(row, catalog);
    if (project !== undefined && lockOf(catalog, project) !== lock)
      throw new OutsideLock(`A transition under the lock of "${lock}" changed ${table} of project "${project}".`);
  }
}
