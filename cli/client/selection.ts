// How a command is told which tasks or runs it is about: by names, by a file of names, or by filters.

import { type Command, Option } from "commander";
import type { QueryOf } from "../../api/contract.ts";
import type { RunSelection, TaskSelection } from "../../operations/actions/shapes.ts";
import type { RunFilter, TaskFilter } from "../../operations/queries/shapes/filters.ts";
import { parseRunId } from "../../rules/ledger/ids.ts";
import { membersIn, type PartitionValues } from "../../rules/partitions/partition.ts";
import { Refusal } from "../../rules/refusal.ts";
import { plain } from "../text.ts";
import type { Api } from "./api.ts";
import { isoInstant, listed, readInput, repeated } from "./values.ts";

const MAX_WORDS_SHOWN = 20;

type Flags = [flags: string, help: string, read?: (text: string) => unknown];

const TASK_FILTERS: Record<Exclude<keyof TaskFilter, "q" | "project">, Flags> = {
  mine: ["--mine", "owned by you or one of your groups, or by your token's owner"],
  owner: ["--owner <owner>", "with this owner", repeated],
  folder: ["--folder <folder>", "in or under this folder of definitions/", repeated],
  tag: ["--tag <tag>", "with this tag", repeated],
  plan: ["--plan <plan>", "in this plan", listed],
  kind: ["--kind <kind>", "with a node of this kind, such as sql", listed],
  mode: ["--mode <mode>", "normal, dry-run or paused", listed],
  priority: ["--priority <priority>", "with this priority", listed],
  frequency: ["--frequency <unit>", "minute, hour, day, week, month, year, once or none", listed],
  resourceGroup: ["--resource-group <name>", "in this resource group", listed],
  updatedFrom: ["--updated-from <instant>", "changed by a deploy since then", isoInstant],
  updatedTo: ["--updated-to <instant>", "last changed before then", isoInstant],
};
const PERIOD_FILTERS = {
  period: ["--period <key>", "for this period"],
  from: ["--from <key>", "for this period or a later one"],
  through: ["--through <key>", "for this period or an earlier one"],
} satisfies Record<string, Flags>;
const STATE_FILTERS = {
  status: ["--status <status>", "such as failed,terminated", listed],
  cause: ["--cause <cause>", "such as schedule or backfill", listed],
  stale: ["--stale", "succeeded on an input that has since been replaced"],
  createdFrom: ["--created-from <instant>", "made since then", isoInstant],
  createdTo: ["--created-to <instant>", "made before then", isoInstant],
  backfill: ["--backfill <id>", "made by this backfill"],
} satisfies Record<string, Flags>;
const NAMING: Record<string, Flags> = {
  task: ["--task <name>", "this task", listed],
  file: ["--file <file>", "named in this text, CSV or .xlsx file; - is standard input"],
  encoding: ["--encoding <name>", "of that file (default: UTF-8)"],
  in: ["--in <project>", "in this project"],
};

export interface Selecting extends RunFilter {
  partition?: PartitionValues;
  file?: string;
  encoding?: QueryOf<"POST /v1/task-names">["encoding"];
  in?: string;
}

export function partitionOption(): Option {
  return new Option(
    "--partition <dimension=member>",
    "of this member, as in tenant=a; repeat it for each dimension",
  ).argParser((text, before: PartitionValues = {}) =>
    membersIn([...Object.entries(before).map((pair) => pair.join("=")), text]),
  );
}

function addOptions(command: Command, heading: string, filters: Record<string, Flags>): Command {
  for (const [flags, help, read] of Object.values(filters)) {
    const option = new Option(flags, help).helpGroup(heading);
    command.addOption(read ? option.argParser(read) : option);
  }
  return command;
}

export function selectingTasks(command: Command): Command {
  command.argument("[tasks...]", "names; another project's is PROJECT/NAME").addOption(partitionOption());
  return addOptions(command, "Which tasks (each filter must hold):", { ...NAMING, ...TASK_FILTERS });
}

export function selectingRuns(command: Command): Command {
  addOptions(selectingTasks(command), "Which runs (or give their ids in place of tasks):", {
    ...PERIOD_FILTERS,
    ...STATE_FILTERS,
  });
  return command;
}

function pick(options: Selecting, filters: Record<string, Flags>): RunFilter | undefined {
  const given = Object.entries(options).filter(([name]) => name in filters);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

export function taskFilter(options: Selecting): TaskFilter | undefined {
  return pick(options, TASK_FILTERS);
}

export function runFilter(options: Selecting): RunFilter | undefined {
  return pick(options, { ...PERIOD_FILTERS, ...STATE_FILTERS });
}

/** The names typed and those in `--file`; `undefined` if there are neither. */
export async function taskNames(api: Api, typed: string[], options: Selecting): Promise<string[] | undefined> {
  const { task = [], file, encoding } = options;
  const read =
    file === undefined
      ? undefined
      : await api.call("POST /v1/task-names", { query: { encoding }, body: await readInput(file) });
  const taken = new Set(read?.names);
  const leftOut = read?.notFound.filter((word) => !taken.has(word)) ?? [];
  if (leftOut.length > 0) {
    const some = plain(leftOut.slice(0, MAX_WORDS_SHOWN).join(", ")) + (leftOut.length > MAX_WORDS_SHOWN ? "…" : "");
    api.warn(`Only the first word of each line was read. The others name no task: ${some}`);
  }
  const names = [...typed.flatMap((text) => text.split(",")), ...task, ...(read?.names ?? [])];
  return names.length > 0 ? names : undefined;
}

export async function selectTasks(api: Api, typed: string[], options: Selecting): Promise<TaskSelection> {
  const tasks = await taskNames(api, typed, options);
  const filter = taskFilter(options) ?? (!tasks && options.in ? { project: options.in } : undefined);
  if (tasks || filter) return { tasks, filter, partition: options.partition };
  throw new Refusal("invalid", "No task was named.", {
    fix: "Name some, or give --file or a filter such as --plan. --in PROJECT by itself takes a whole project.",
  });
}

/** Whether the command is about runs, as opposed to whole tasks. */
export function namesRuns(typed: string[], options: Selecting): boolean {
  return runFilter(options) !== undefined || (typed.length > 0 && typed.every(parseRunId));
}

/** Runs that exist: by id, or the state of each period that passes the filters. */
export async function selectRuns(api: Api, typed: string[], options: Selecting): Promise<RunSelection> {
  const [ofTasks, ofRuns, task] = [taskFilter(options), runFilter(options), await taskNames(api, typed, options)];
  const { partition } = options;
  if (!ofRuns) {
    if (!ofTasks && task?.every(parseRunId)) return { runs: task, partition };
    // Tasks alone would take in every period that they have ever had.
    throw new Refusal("invalid", `Which runs${task?.length === 1 ? ` of ${plain(task.join())}` : ""}?`, {
      fix: "Give --period, a filter such as --status failed, or run ids from `tidegate runs`.",
    });
  }
  if (task && !ofTasks && Object.keys(ofRuns).join() === "period")
    return { tasks: task, period: ofRuns.period, partition };
  return { filter: { ...ofTasks, ...ofRuns, task, partition } };
}

/** As `selectRuns`, but `--period`, or a range if it is allowed, also takes in the tasks that have no run for it. */
export async function selectPeriods(
  api: Api,
  typed: string[],
  options: Selecting,
  ranges = false,
): Promise<RunSelection & Pick<RunFilter, "from" | "through">> {
  const periods = pick(options, PERIOD_FILTERS);
  if (!periods || pick(options, STATE_FILTERS) || (!ranges && (periods.from ?? periods.through) !== undefined))
    return selectRuns(api, typed, options);
  const { tasks, filter, partition } = await selectTasks(api, typed, options);
  return { tasks, taskFilter: filter, partition, ...periods };
}

/** One run: by its id, or a task's newest, for a period if one is given. */
export async function findRun(
  api: Api,
  name: string,
  { period, partition }: Pick<Selecting, "period" | "partition">,
): Promise<string> {
  if (period === undefined && parseRunId(name)) return name;
  const { items } = await api.call("GET /v1/runs", { query: { task: [name], period, partition, limit: 1 } });
  const lacking = Object.keys(items[0]?.partition ?? {}).find((dimension) => !partition?.[dimension]);
  if (lacking)
    throw new Refusal("invalid", `Which ${lacking}'s run of ${name}?`, { fix: `Add --partition ${lacking}=MEMBER.` });
  if (items[0]) return items[0].id;
  throw new Refusal("not-found", `${name} has no run${period ? ` for ${period}` : ""}.`, {
    fix: "`tidegate why` says why.",
  });
}
