import type { Manifest } from "../rules/manifest.ts";
import { Refusal } from "../rules/refusal.ts";
import { act } from "./act.ts";
import { findTask } from "./names.ts";
import type { Scenario } from "./scenario.ts";
import { Simulator } from "./simulator.ts";

/** Plays a scenario, and leaves the clock at its `to`. Steps from then on are not reached. */
export function play(manifest: Manifest, { from, to, runs, steps }: Scenario): Simulator {
  const simulator = new Simulator(manifest, from);
  const { ledger, project } = simulator;
  // Nothing that is reported depends on staleness, except whether `mark-success` makes a run.
  ledger.recordsReleases = steps.some((step) => "mark-success" in step);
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

function naming(place: string, work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(error.kind, `In the scenario's ${place}: ${error.message}`, { fix: error.fix, field: place });
  }
}
