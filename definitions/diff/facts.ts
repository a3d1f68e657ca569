// A declaration's fields in words, which is what a diff shows. Every field is shown, whether or not it is named here:
// `WORDINGS` only words some of them better than JSON does.

import type { Option } from "../../rules/manifest/option.ts";
import { TASK_OPTIONS } from "../../rules/manifest/task-options.ts";
import type {
  CalendarSpec,
  DeadlineSpec,
  EdgeSpec,
  InputSpec,
  Reference,
  RetrySpec,
  ScheduleSpec,
  TaskSpec,
  WindowSpec,
} from "../../rules/manifest.ts";
import { clockTime } from "../../rules/time/days.ts";
import { durationInWords, scheduleInWords } from "../../rules/time/words.ts";
import { compareText } from "../options/faults.ts";
import { WEEKDAYS } from "../options/values.ts";
import type { Described } from "./describe.ts";
import type { Kind } from "./kinds.ts";

/** A list stands for a set. */
export type Words = string | string[] | null;
/** By option. */
export type Facts = Record<string, Words>;

type Wording = (value: never, project: string) => Words;

const WORDINGS: Partial<Record<Kind, Record<string, Wording>>> = {
  project: {
    pools: (pools: Record<string, number>) => Object.entries(pools).map(([name, slots]) => `${name}: ${slots}`),
  },
  calendar: { weekdays: (days: CalendarSpec["weekdays"]) => days.flatMap((day) => WEEKDAYS[day - 1] ?? []) },
  schedule: { when: (when: ScheduleSpec) => scheduleInWords(when) },
  task: {
    code: ({ hash }: NonNullable<TaskSpec["code"]>) => hash,
    deadline: deadlineInWords,
    notify: (rules: TaskSpec["notify"]) =>
      rules.map(({ channel, on, ...rest }) => `${channel} on ${on.join(", ")}${restInWords(rest)}`),
  },
  node: { after: (edges: EdgeSpec[]) => edges.map(edgeInWords), retry: retryInWords, invokes: referenceInWords },
  trigger: { after: (inputs: InputSpec[], project) => inputs.map((input) => inputInWords(input, project)) },
};

export function factsOf(described: Described): Facts {
  return Object.fromEntries(Object.keys(described.fields).map((field) => [labelOf(field), wordsOf(described, field)]));
}

/** The options that a task sets, of those that a manifest leaves out when they are not set. */
export function setOptionsOf(task: TaskSpec, table: Record<string, Option> = TASK_OPTIONS): Record<string, string> {
  const fields: Record<string, unknown> = { ...task };
  const set = Object.entries(table).filter(([name, { field = name, unset }]) => unset === undefined && field in fields);
  return Object.fromEntries(
    set.map(([name, { field = name }]) => [name, [valueInWords(field, fields[field])].flat().join(", ")]),
  );
}

/** The option that a field stores: `timeout` for `timeoutMs`. */
export function labelOf(field: string): string {
  return field.replace(/Ms$/, "");
}

export function wordsOf({ kind, fields, project }: Described, field: string): Words {
  const value = fields[field];
  if (value === undefined || value === null) return null;
  return (WORDINGS[kind]?.[field] ?? ((): Words => valueInWords(field, value)))(value as never, project);
}

function valueInWords(field: string, value: unknown): Words {
  if (typeof value === "number" && field.endsWith("Ms")) return durationInWords(value);
  if (Array.isArray(value)) return value.map((item) => (typeof item === "string" ? item : jsonText(item)));
  return typeof value === "object" ? jsonText(value, 2) : String(value);
}

/** The fields of a nested value that its wording does not know. */
function restInWords(rest: object): string {
  const entries = Object.entries(rest).sort(([a], [b]) => compareText(a, b));
  return entries.map(([field, value]) => `, ${labelOf(field)} ${valueInWords(field, value)}`).join("");
}

function referenceInWords({ project, name }: Reference, ownProject: string): string {
  return project === ownProject ? name : `${name} of project ${project}`;
}

function outcomeInWords(on: EdgeSpec["on"]): string {
  return on === "succeeded" ? "" : `.${on}`;
}

function edgeInWords({ as, node, on, when, ...rest }: EdgeSpec): string {
  const edge = `${node}${outcomeInWords(on)}${when === null ? "" : `.when("${when}")`}${restInWords(rest)}`;
  return as === node ? edge : `${as}: ${edge}`;
}

function inputInWords(input: InputSpec, project: string): string {
  if (input.kind === "event") {
    const { kind: _kind, event, window, ...rest } = input;
    return `event ${referenceInWords(event, project)}${windowInWords(window)}${restInWords(rest)}`;
  }
  const { kind: _kind, tasks, group, window, on, ...rest } = input;
  const source = group ?? tasks.map((task) => referenceInWords(task, project)).join(", ");
  return `${source}${windowInWords(window)}${outcomeInWords(on)}${restInWords(rest)}`;
}

function windowInWords(window: WindowSpec | null): string {
  if (!window) return "";
  const { unit, from, to, ...rest } = window;
  const range = from === to ? from : `${from}, ${to}`;
  return `.over(${typeof unit === "string" ? `"${unit}"` : unit.calendar}, ${range}${restInWords(rest)})`;
}

function retryInWords({ attempts, delayMs, backoff, maxDelayMs, ...rest }: RetrySpec): string | null {
  if (attempts === 1 && Object.keys(rest).length === 0) return null;
  const delays = `delay ${durationInWords(delayMs)}, backoff ${backoff}, up to ${durationInWords(maxDelayMs)}`;
  return `${attempts} attempts, ${delays}${restInWords(rest)}`;
}

function deadlineInWords({ afterMs, at, ...rest }: DeadlineSpec): string {
  const after = afterMs > 0 || at === null ? [`after ${durationInWords(afterMs)}`] : [];
  const time = at === null ? [] : [`at ${clockTime(at)}`];
  return [...after, ...time].join(", ") + restInWords(rest);
}

/** With sorted keys: a manifest that has been stored may have them in another order. */
export function jsonText(value: unknown, indent = 0): string {
  const sorted = (_key: string, part: unknown): unknown =>
    typeof part === "object" && part !== null && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => compareText(a, b)))
      : part;
  return JSON.stringify(value ?? null, sorted, indent);
}
