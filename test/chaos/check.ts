// Holds the promise against the journal alone. It knows the plan by its own table, and uses none of Tidegate's code.
import type { Attempt, Entry } from "./project/journal.ts";

const HOUR = 3_600_000;

export function hourAfter(period: string, hours: number): string {
  return new Date(Date.parse(`${period}:00Z`) + hours * HOUR).toISOString().slice(0, 13);
}

/** What a run for a period waits for, as "NAME PERIOD" or "NAME/MEMBER PERIOD". Upstream comes first. */
const INPUTS: Record<string, (period: string) => string[]> = {
  "extract-a": (period) => [`left ${period}`],
  "extract-b/north": (period) => [`left ${period}`],
  "extract-b/south": (period) => [`left ${period}`],
  merge: (period) => [
    `extract-a ${period}`,
    `extract-b/north ${period}`,
    `extract-b/south ${period}`,
    `right ${period}`,
  ],
  publish: (period) => [`merge ${period}`, `merge ${hourAfter(period, -1)}`],
  clock: () => [],
  report: (period) => [`clock ${period}`],
  ship: (order) => [`orders ${order}`],
};

export interface Findings {
  /** What must never have happened. */
  broken: string[];
  /** What must still happen. */
  missing: string[];
  runs: number;
  /** Attempts at a node after its first. */
  repeats: number;
  /** Attempts that ended in a worker that woke after they were given away. */
  overtaken: number;
}

export function check(journal: Entry[]): Findings {
  const broken: string[] = [];
  const met = new Set<string>();
  const runsOf = new Map<string, Set<string>>();
  const attempts = new Map<string, Attempt>();
  const open = new Set<Attempt>();
  const recorded = new Map<string, Attempt>();
  const frozen = new Set<number>();
  const frozenDuring = new Map<Attempt, number[]>();
  const overtaken = new Set<Attempt>();

  const read = (source: Attempt | undefined, reader: string): void => {
    if (!source || open.has(source)) return void broken.push(`${reader} read a result that no node had given.`);
    if (overtaken.has(source)) broken.push(`${nodeOf(source)} recorded after it was given to another worker.`);
    if ((recorded.get(nodeOf(source)) ?? source) !== source) broken.push(`${nodeOf(source)} recorded two results.`);
    recorded.set(nodeOf(source), source);
  };

  const start = (attempt: Attempt): void => {
    const { task, run, pid } = attempt;
    const subject = subjectOf(attempt);
    if (!INPUTS[task]) return void broken.push(`${subject} ran, though its member does not count.`);
    const runs = runsOf.get(subject) ?? new Set();
    if (runs.size > 0 && !runs.has(run)) broken.push(`${subject} has a second run, ${run}.`);
    runsOf.set(subject, runs.add(run));
    for (const input of INPUTS[task](attempt.order ?? attempt.period))
      if (!met.has(input)) broken.push(`${subject} started before ${input}.`);
    for (const token of attempt.read) read(attempts.get(token), subject);

    const result = recorded.get(nodeOf(attempt));
    // A worker that froze between being handed a node and starting it cannot know that it has lost it.
    if (result && !frozenDuring.get(result)?.includes(pid))
      broken.push(`${nodeOf(attempt)} ran again after its result was recorded.`);
    for (const other of open) if (frozen.has(other.pid) && nodeOf(other) === nodeOf(attempt)) overtaken.add(other);
    frozenDuring.set(attempt, [...frozen]);
    attempts.set(attempt.token, attempt);
    open.add(attempt);
  };

  for (const entry of journal) {
    if (entry.kind === "start") start(entry);
    else if (entry.kind === "sending") met.add(`${entry.event} ${entry.subject}`);
    else if (entry.kind === "frozen") frozen.add(entry.pid);
    else if (entry.kind === "thawed") frozen.delete(entry.pid);
    else if (entry.kind === "end") {
      const attempt = attempts.get(entry.token);
      if (!attempt) continue;
      open.delete(attempt);
      if (attempt.node === "last") met.add(subjectOf(attempt));
    }
  }
  return {
    broken: [...new Set(broken)],
    missing: owedRuns(journal).filter((subject) => !met.has(subject)),
    runs: runsOf.size,
    repeats: attempts.size - new Set([...attempts.values()].map(nodeOf)).size,
    overtaken: [...overtaken].filter((attempt) => !open.has(attempt)).length,
  };
}

/** The runs that follow from the events that were answered with 202, and from the minutes that fell due. */
function owedRuns(journal: Entry[]): string[] {
  const accepted = journal.filter((entry) => entry.kind === "accepted");
  const given = new Set(accepted.map(({ event, subject }) => `${event} ${subject}`));
  const subjectsOf = (name: string): string[] =>
    accepted.filter(({ event }) => event === name).map((each) => each.subject);
  const minutes = journal.flatMap((entry) => (entry.kind === "due" ? entry.period : []));
  const owed = new Set<string>();
  for (const [task, inputsOf] of Object.entries(INPUTS)) {
    const periods = { ship: subjectsOf("orders"), clock: minutes, report: minutes }[task] ?? subjectsOf("left");
    for (const period of periods)
      if (inputsOf(period).every((input) => given.has(input) || owed.has(input))) owed.add(`${task} ${period}`);
  }
  return [...owed];
}

function subjectOf({ task, order, period }: Attempt): string {
  return `${task} ${order ?? period}`;
}

function nodeOf({ task, run, node }: Attempt): string {
  return `Node ${node} of ${task} ${run}`;
}
