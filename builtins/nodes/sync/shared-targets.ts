// A task's partitions must each replace something of their own. Otherwise each deletes the others' rows, and all succeed.
import { type Computed, compute, type NodeCall, type NodeContext, Refusal } from "../../../extend.ts";
import { databaseOf } from "../../databases/connection.ts";
import { PERIOD_VALUES } from "../../databases/sql-text/period-values.ts";
import { readQuery } from "../../databases/sql-text/statements.ts";
import type { SyncSettings, TableTarget } from "./declare.ts";
import { declaredFile, isFile } from "./files/declare.ts";

type Settings = { [Key in "to" | "dirtyRows" | "values"]: SyncSettings[Key] };

/** A file, or a slice of a table, that a sync replaces. */
interface Replaced {
  /** What it is, as a fault calls it. */
  what: string;
  /** The placeholders in its `where`, or the dimensions that its key is named after. */
  placeholders: string[];
  /** The options that say where it is. Only functions among them can differ between partitions. */
  options: Computed<unknown>[];
  fix(dimension: string): string;
}

/** What else in a context can differ between partitions, and so may stand for the member. */
const OWN_TO_A_RUN = ["input", "event", "occurrences", "upstream", "runId", "idempotencyKey"];

/** What `check` can tell without calling a function. */
export function sharedTargetFaults(settings: Settings, dimensions: readonly string[]): string[] {
  if (dimensions.length === 0) return [];
  return replacedBy(settings, dimensions).flatMap((replaced) => {
    if (replaced.options.some((option) => typeof option === "function")) return [];
    const lacking = dimensions.filter((name) => !replaced.placeholders.includes(name));
    return lacking.map((name) => `${sharedBy(name, replaced)} ${replaced.fix(name)}`);
  });
}

/** A function that never looks at a member gives the same for all of them. */
export async function refuseSharedTargets({ settings, context, job }: NodeCall<SyncSettings>): Promise<void> {
  const dimensions = Object.keys(context.partition);
  if (dimensions.length === 0) return;
  const hasParams = Object.keys(job.params).length > 0;
  const { to, dirtyRows, values } = settings;
  for (const replaced of replacedBy({ to, dirtyRows, values }, dimensions)) {
    const used = new Set(replaced.placeholders);
    const read = new Set<string>();
    const watched: NodeContext = noting({ ...context, partition: noting(context.partition, used) }, read);
    for (const option of replaced.options) await compute(option, watched);
    if (OWN_TO_A_RUN.some((name) => read.has(name)) || (hasParams && read.has("params"))) continue;
    const lacking = dimensions.find((name) => !used.has(name));
    if (lacking === undefined) continue;
    throw new Refusal("invalid", `Nothing was loaded, since ${sharedBy(lacking, replaced)}`, {
      fix: replaced.fix(lacking),
    });
  }
}

function sharedBy(dimension: string, { what }: Replaced): string {
  return `${what} is the same for every ${dimension}, so each could replace the rows of the others.`;
}

function replacedBy({ to, dirtyRows, values }: Settings, dimensions: readonly string[]): Replaced[] {
  const replaced: Replaced[] = [];
  const fix = (name: string): string => `Put partition.${name} in its path.`;
  if (dirtyRows)
    replaced.push({ what: "the file of dirty rows", placeholders: [], options: [declaredFile(dirtyRows).path], fix });
  if (to.mode === "upsert" && !to.keyIsGlobal) {
    const isInKey = (name: string): boolean => to.key.some((column) => plain(column).includes(plain(name)));
    replaced.push({
      what: "the key of its upsert",
      placeholders: dimensions.filter(isInKey),
      options: ["table" in to ? to.table : isFile(to) && declaredFile(to).path],
      fix: (name) =>
        `Add a column such as ${name}_id to key. If the key tells ${name}s apart already, set keyIsGlobal: true.`,
    });
  }
  if (to.mode !== "replace") return replaced;
  if (isFile(to))
    replaced.push({ what: "the file that it replaces", placeholders: [], options: [declaredFile(to).path], fix });
  if ("table" in to) {
    const placeholders = placeholdersOf(to);
    const usesValues = placeholders.some((name) => !PERIOD_VALUES.includes(name) && !dimensions.includes(name));
    replaced.push({
      what: "the slice that it replaces",
      placeholders,
      options: usesValues ? [to.table, values] : [to.table],
      fix: (name) => `Use :${name} in the where of "to", or partition.${name} in the table's name.`,
    });
  }
  return replaced;
}

function plain(name: string): string {
  return name.toLowerCase().replaceAll("_", "");
}

function placeholdersOf({ connection, where }: TableTarget & { where?: string }): string[] {
  try {
    return where === undefined ? [] : readQuery(where, databaseOf(connection).dialect, undefined).names;
  } catch (error) {
    // `check` reports SQL that cannot be read as a fault of its own.
    if (error instanceof Refusal) return [];
    throw error;
  }
}

/** The object, with the name of each property that is read added to `names`. */
function noting<Subject extends object>(subject: Subject, names: Set<string>): Subject {
  return new Proxy(subject, {
    get(target, name): unknown {
      names.add(String(name));
      return Reflect.get(target, name);
    },
  });
}
