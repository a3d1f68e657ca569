// A manifest in the words of its declarations, which is what a diff compares and shows.
import type {
  DeadlineSpec,
  InputSpec,
  Json,
  Manifest,
  NodeSpec,
  Reference,
  RetrySpec,
  TaskSpec,
  TriggerSpec,
} from "../../rules/manifest.ts";
import { durationInWords, scheduleInWords } from "../../rules/time/words.ts";
import { compareText } from "../faults.ts";
import { WEEKDAYS } from "../values.ts";
import type { Kind } from "./kinds.ts";
import type { NewName } from "./renames.ts";

/** By option. A list stands for a set. */
export type Facts = Record<string, string | string[] | null>;

export interface Described {
  kind: Kind;
  /** As in the new manifest. A node's is `task/node`. */
  name: string;
  /** As in its own manifest. */
  declaredAs: string;
  facts: Facts;
}

/** By kind and name. */
export function describeManifest(manifest: Manifest, newName: NewName): Map<string, Described> {
  const all = new Map<string, Described>();
  const add = (kind: Kind, name: string, facts: Facts, declaredAs = name): void => {
    all.set(`${kind} ${name}`, { kind, name, declaredAs, facts });
  };
  const refer = ({ project, name }: Reference, rename = newName): string =>
    project === manifest.project ? rename(name) : `${name} of project ${project}`;

  const pools = Object.entries(manifest.pools).map(([name, slots]) => `${name}: ${slots}`);
  add("project", "settings", { project: manifest.project, timeZone: manifest.timeZone, pools });
  for (const { name, description, weekdays, except, plus } of manifest.calendars) {
    add("calendar", name, { description, weekdays: weekdays.flatMap((day) => WEEKDAYS[day - 1] ?? []), except, plus });
  }
  for (const schedule of manifest.schedules) {
    const { name, description, catchUp } = schedule;
    add("schedule", name, { when: scheduleInWords(schedule), description, catchUp });
  }
  for (const { name, description, cycle, validForMs, timeZone, payload } of manifest.events) {
    add("event", name, { cycle, description, validFor: duration(validForMs), timeZone, payload: jsonText(payload) });
  }
  for (const { name, kind, perMinute, settings } of manifest.channels) {
    add("channel", name, { kind, perMinute: String(perMinute), settings: jsonText(settings) });
  }
  for (const plan of manifest.plans) {
    add("plan", plan.name, { description: plan.description, file: plan.file });
    for (const { name, description, tasks } of plan.groups) {
      const full = `${plan.name}/${name}`;
      add("group", newName(full), { description, tasks: tasks.map(newName) }, full);
    }
  }
  for (const task of manifest.tasks) {
    add("task", newName(task.name), taskFacts(task), task.name);
    for (const node of task.nodes) add("node", `${newName(task.name)}/${node.name}`, nodeFacts(node, refer));
  }
  for (const trigger of manifest.triggers) {
    const after = trigger.after.map((input) => inputInWords(input, refer, newName));
    add("trigger", newName(trigger.name), triggerFacts(trigger, after));
  }
  return all;
}

function taskFacts(task: TaskSpec): Facts {
  const { description, file, owner, tags, mode, priority, overlap, logLevel, resourceGroup, pool, polls } = task;
  return {
    ...{ description, file, owner, tags, mode, priority, overlap, logLevel, resourceGroup, pool, polls },
    afterPrevious: String(task.afterPrevious),
    timeout: duration(task.timeoutMs),
    deadline: task.deadline && deadlineInWords(task.deadline),
    params: jsonText(task.params),
    notify: task.notify.map(({ channel, on }) => `${channel} on ${on.join(", ")}`),
  };
}

function nodeFacts(node: NodeSpec, refer: (reference: Reference) => string): Facts {
  const { kind, source, join, resourceGroup } = node;
  return {
    ...{ kind, source, join, resourceGroup },
    after: node.after.map(({ as, node: from, on, when }) => {
      const edge = `${from}${on === "succeeded" ? "" : `.${on}`}${when === null ? "" : `.when("${when}")`}`;
      return as === from ? edge : `${as}: ${edge}`;
    }),
    retry: retryInWords(node.retry),
    timeout: duration(node.timeoutMs),
    optional: String(node.optional),
    idempotent: String(node.idempotent),
    quick: String(node.quick),
    disabled: String(node.disabled),
    invokes: node.invokes && refer(node.invokes),
  };
}

function triggerFacts(
  { on, join, ifNotReady, waitAtMostMs, match, reuse, cycle }: TriggerSpec,
  after: string[],
): Facts {
  return { on, after, join, ifNotReady, waitAtMost: duration(waitAtMostMs), match, reuse: String(reuse), cycle };
}

function inputInWords(
  input: InputSpec,
  refer: (reference: Reference, rename?: NewName) => string,
  newName: NewName,
): string {
  const { unit, from, to } = input.window ?? {};
  const reach = from === to ? from : `${from}, ${to}`;
  const over = unit ? `.over(${typeof unit === "string" ? `"${unit}"` : unit.calendar}, ${reach})` : "";
  if (input.kind === "event") return `event ${refer(input.event, String)}${over}`;
  const source = input.group === null ? input.tasks.map((task) => refer(task)).join(", ") : newName(input.group);
  return `${source}${over}${input.on === "succeeded" ? "" : `.${input.on}`}`;
}

function retryInWords({ attempts, delayMs, backoff, maxDelayMs }: RetrySpec): string | null {
  if (attempts === 1) return null;
  return `${attempts} attempts, delay ${duration(delayMs)}, backoff ${backoff}, up to ${duration(maxDelayMs)}`;
}

function deadlineInWords({ afterMs, at }: DeadlineSpec): string {
  const time = at === null ? [] : [`at ${new Date(at * 60_000).toISOString().slice(11, 16)}`];
  return [...(afterMs > 0 || at === null ? [`after ${duration(afterMs)}`] : []), ...time].join(", ");
}

function duration(ms: number | null): string | null {
  return ms === null ? null : durationInWords(ms);
}

/** With sorted keys: a manifest that has been stored may have them in another order. */
function jsonText(value: Json): string | null {
  const sorted = (_key: string, part: Json): Json =>
    typeof part === "object" && part !== null && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => compareText(a, b)))
      : part;
  return value === null ? null : JSON.stringify(value, sorted, 2);
}
