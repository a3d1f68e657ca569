import type { Project } from "../rules/catalog/catalog.ts";
import type { Manifest } from "../rules/manifest.ts";
import { Refusal } from "../rules/refusal.ts";
import { DAY } from "../rules/time/days.ts";
import { act } from "./act.ts";
import type { Durations } from "./durations.ts";
import { findTask } from "./names.ts";
import type { Scenario } from "./scenario.ts";
import { Simulator } from "./simulator.ts";

const MAX_YEARS = 50;
const SAMPLED_DAYS = 60;
const MAX_RUNS = 5_000_000;

/** Simulates a scenario, and leaves the clock at its `to`. Steps from then on are not reached. */
export function runScenario(manifest: Manifest, { from, to, runs, steps }: Scenario, durations?: Durations): Simulator {
  const simulator = new Simulator(manifest, from, durations);
  const { ledger, project } = simulator;
  ledger.terse = !dependsOnReleases(steps);
  refuseIfTooLong(project, from, to);
  for (const [index, rule] of runs.entries())
    naming(`runs[${index}]`, () => simulator.behaviours.add(findTask(project, rule.task), rule));

  for (const [index, step] of [...steps.entries()].sort(([, a], [, b]) => a.at - b.at)) {
    if (step.at >= to) break;
    simulator.playBefore(step.at);
    simulator.endRuns();
    naming(`steps[${index}]`, () => act(simulator, step));
  }
  simulator.playBefore(to);
  return simulator;
}

/** Estimates, from a sample of days, the runs that schedules alone would make, so that most simulations that are too long never begin. */
function refuseIfTooLong(project: Project, from: number, to: number): void {
  let runs = to - from > MAX_YEARS * 366 * DAY ? Number.POSITIVE_INFINITY : 0;
  // One more than a multiple of seven, so that every weekday is sampled.
  const stride = 7 * Math.floor((to - from) / DAY / SAMPLED_DAYS / 7) + 1;
  for (const { timetable, triggers } of project.schedules.values()) {
    const tasks = triggers.reduce((sum, trigger) => sum + trigger.tasks.length, 0);
    for (let start = from; start < to && runs <= MAX_RUNS; start += stride * DAY)
      runs += stride * tasks * timetable.periods({ start, end: Math.min(start + DAY, to) }).length;
  }
  if (runs <= MAX_RUNS) return;
  throw new Refusal(
    "too-large",
    `A simulation can span ${MAX_YEARS} years and make about ${MAX_RUNS.toLocaleString("en")} runs.`,
    {
      fix: "Simulate a shorter time.",
    },
  );
}

function naming(place: string, work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(error.kind, `In the scenario's ${place}: ${error.message}`, { fix: error.fix, field: place });
  }
}

/** What released a run decides whether `mark-success` makes a new one, and what an event that is sent again reopens. */
function dependsOnReleases(steps: Scenario["steps"]): boolean {
  const sent = steps.flatMap((step) =>
    "event" in step && step.period !== undefined
      ? `${step.event} ${step.period.replace(/\D/g, "")} ${JSON.stringify(step.partition)}`
      : [],
  );
  return new Set(sent).size < sent.length || steps.some((step) => "mark-success" in step || "members" in step);
}
