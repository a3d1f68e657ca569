// A simulation's result, for the terminal. Its length does not grow with the project.
import colors from "picocolors";
import type { Task } from "../rules/catalog/catalog.ts";
import { nameFrom } from "../rules/catalog/lookup.ts";
import { type Run, STATUSES, type Status } from "../rules/ledger/records.ts";
import { periodOfRun } from "../rules/runs/period.ts";
import { formatWall } from "../rules/time/format.ts";
import type { Period } from "../rules/time/period.ts";
import { durationInWords } from "../rules/time/words.ts";
import { wallAt } from "../rules/time/zone.ts";
import { explain } from "../rules/why/explain.ts";
import { unrecorded } from "../simulation/report.ts";
import type { Simulator } from "../simulation/simulator.ts";
import { counted, plain, table } from "./text.ts";

const MAX_SHOWN = { names: 3, holdUps: 20, causes: 3, notices: 10 };
const PAINT: Partial<Record<Status, (text: string) => string>> = {
  succeeded: colors.green,
  failed: colors.red,
  terminated: colors.red,
  running: colors.cyan,
};

/** Runs that share a line. */
interface Line {
  at: number;
  run: Run;
  names: string[];
  count: number;
}

/** The periods of one trigger's tasks that did not start, for one kind of reason. */
interface HoldUp {
  task: Task;
  period: Period;
  run: Run | undefined;
  tasks: Set<Task>;
  count: number;
  last: Period;
}

export function timelineOf(simulator: Simulator, only: Set<Task> | undefined, mostLines: number): string[] {
  const { ledger, project } = simulator;
  const counts = new Map<string, number>();
  const holdUps = new Map<string, HoldUp>();
  const earliest = new EarliestLines(mostLines);
  const note = (status: string, task: Task, period: Period, run?: Run): void => {
    const key = `${task.triggers[0]?.name ?? task.name} ${status} ${run?.stage}`;
    const holdUp = holdUps.get(key) ?? { task, period, run, tasks: new Set(), count: 0, last: period };
    holdUps.set(key, holdUp);
    holdUp.tasks.add(task);
    holdUp.count++;
    if (period.start > holdUp.last.start) holdUp.last = period;
  };

  let total = 0;
  for (const run of ledger.runs.rows()) {
    const task = ledger.taskOf(run);
    if (only && !only.has(task.base)) continue;
    total++;
    counts.set(run.status, (counts.get(run.status) ?? 0) + 1);
    earliest.add(run, nameFrom(project.name, task));
    if (run.startedAt === null && run.status !== "succeeded") note(run.status, task, periodOfRun(run), run);
  }
  let missing = 0;
  for (const { task, period } of unrecorded(simulator, only ?? project.tasks.values())) {
    missing++;
    note("no run", task, period);
  }

  const lines = earliest.lines();
  const hidden = total - lines.reduce((sum, { count }) => sum + count, 0);
  const statuses = STATUSES.flatMap((status) => (counts.has(status) ? `${counts.get(status)} ${status}` : []));
  return [
    ...linesInWords(lines, project.deployment.timeZone),
    ...(hidden > 0 ? [`… and ${counted(hidden, "later run")}. See more with --task, --lines or --json.`] : []),
    ...section("Did not start", [...holdUps.values()], MAX_SHOWN.holdUps, (each) => holdUpInWords(simulator, each)),
    ...section(
      "Notices",
      ledger.appended.notices.filter((notice) => only?.has(ledger.taskOf(notice).base) ?? true),
      MAX_SHOWN.notices,
      ({ createdAt, title, channel }) => [
        `${localTime(createdAt, project.deployment.timeZone, "yyyy-MM-dd HH:mm")}  ${title} (to ${channel})`,
      ],
    ),
    "",
    `${counted(total, "run")}${total > 0 ? `: ${statuses.join(", ")}` : ""}.` +
      (missing > 0 ? ` ${counted(missing, "expected period has", "expected periods have")} no run.` : ""),
  ];
}

class EarliestLines {
  readonly #most: number;
  #lines = new Map<string, Line>();
  #latest = Number.POSITIVE_INFINITY;

  constructor(most: number) {
    this.#most = most;
  }

  add(run: Run, name: string): void {
    const at = run.startedAt ?? run.endedAt ?? run.createdAt;
    if (at > this.#latest) return;
    const key = [at, run.period, run.number, run.status, run.endedAt, run.dry, run.reason].join();
    const line = this.#lines.get(key) ?? { at, run, names: [], count: 0 };
    this.#lines.set(key, line);
    if (line.count++ < MAX_SHOWN.names) line.names.push(name);
    if (this.#lines.size > 2 * this.#most) this.#trim();
  }

  lines(): Line[] {
    this.#trim();
    return [...this.#lines.values()];
  }

  #trim(): void {
    const kept = [...this.#lines].sort(([, a], [, b]) => a.at - b.at).slice(0, this.#most);
    if (kept.length === this.#most) this.#latest = kept.at(-1)?.[1].at ?? Number.NEGATIVE_INFINITY;
    this.#lines = new Map(kept);
  }
}

function linesInWords(lines: Line[], zone: string): string[] {
  if (lines.length === 0) return [];
  const dayOf = (line: Line | undefined): string => (line ? localTime(line.at, zone, "EEE yyyy-MM-dd") : "");
  const rows = lines.map((line, index) => {
    const { period, number, status, startedAt, endedAt, reason } = line.run;
    const others = line.count - line.names.length;
    const took = startedAt !== null && endedAt !== null ? `${durationInWords(endedAt - startedAt)}.` : "";
    return [
      dayOf(line) === dayOf(lines[index - 1]) ? "" : dayOf(line),
      localTime(line.at, zone, line.at % 60_000 === 0 ? "HH:mm" : "HH:mm:ss"),
      line.names.join(", ") + (others > 0 ? ` and ${others} more` : ""),
      number > 1 ? `${period} #${number}` : period,
      (PAINT[status] ?? colors.yellow)(status),
      plain(reason ?? (took && `Took ${took}`)),
    ];
  });
  return [table([zone, "Time", "Task", "Period", "Status", ""], rows)];
}

function holdUpInWords({ ledger }: Simulator, { task, period, run, tasks, count, last }: HoldUp): string[] {
  const { reason, rootCauses } = explain(ledger, task, period, undefined, run);
  const causes = rootCauses.filter((cause) => cause !== reason);
  const among = tasks.size > 1 ? ` among ${counted(tasks.size, "task")}` : "";
  return [
    reason.summary,
    ...causes.slice(0, MAX_SHOWN.causes).map(({ summary }) => `  because ${summary}`),
    ...(causes.length > MAX_SHOWN.causes ? [`  and ${counted(causes.length - MAX_SHOWN.causes, "other cause")}.`] : []),
    ...(count > 1 ? [`  ${count - 1} more like it${among}, through ${last.key}.`] : []),
  ];
}

function section<Item>(title: string, items: Item[], most: number, inWords: (item: Item) => string[]): string[] {
  if (items.length === 0) return [];
  const more = items.length > most ? [`… and ${items.length - most} more. Narrow it down with --task.`] : [];
  const lines = [...items.slice(0, most).flatMap(inWords), ...more];
  return ["", colors.bold(title), ...lines.map((line) => `  ${plain(line)}`)];
}

function localTime(at: number, zone: string, pattern: string): string {
  const wall = wallAt(at, zone);
  return formatWall(wall, wall - at, pattern);
}
