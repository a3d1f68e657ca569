// Lock, load, ask the rules, commit, then tell Temporal.
import { advanceBackfill } from "../../rules/actions/backfill.ts";
import { settingsOf } from "../../rules/catalog/settings.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Run } from "../../rules/ledger/records.ts";
import { openNodes } from "../../rules/nodes/step.ts";
import { admit } from "../../rules/runs/admission.ts";
import type { Work } from "../../store/commit-queue.ts";
import type { Transition } from "../../store/run-transitions.ts";
import { dispatchEffects, type Start } from "./effects.ts";
import type { Services } from "./services.ts";

const starts = new WeakMap<Run, Start>();

/** Commits a transition under its project's lock; with `null`, under the lock of all projects. */
export function transact<Result>(
  services: Services,
  project: string | null,
  transition: Transition<Result>,
  alsoWrite?: Work<Result>["alsoWrite"],
): Promise<Result> {
  return services.store.commit({
    project,
    transition: thenStartRuns(transition),
    alsoWrite,
    committed: (ledger) => dispatchEffects(services, ledger, starts),
  });
}

/** Answers a question, or shows what a transition would do, without changing anything. */
export function inspect<Result>(services: Services, transition: Transition<Result>): Promise<Result> {
  return services.store.inspect(transition);
}

function thenStartRuns<Result>(transition: Transition<Result>): Transition<Result> {
  return async (ledger, changes) => {
    const first = ledger.effects.length;
    const result = await transition(ledger, changes);
    advanceBackfills(ledger, first);
    startRuns(ledger, first);
    return result;
  };
}

/** A backfill's next run is made as its last one ends. In a gap between them, reruns downstream would start early. */
export function advanceBackfills(ledger: Ledger, firstEffect: number): void {
  const effects = ledger.effects.slice(firstEffect);
  for (const backfill of new Set(effects.flatMap((effect) => (effect.kind === "backfill" ? effect.backfill : [])))) {
    advanceBackfill(ledger, backfill);
  }
}

/** A run whose nodes are all disabled ends as it starts, and may let another start. */
function startRuns(ledger: Ledger, firstEffect: number): void {
  admit(ledger);
  for (let index = firstEffect; index < ledger.effects.length; index++) {
    const effect = ledger.effects[index];
    if (effect?.kind !== "start") continue;
    const { run } = effect;
    // When the sweep starts a workflow again, its nodes are open already, and it asks which are ready.
    const step = run.workflowId === null ? openNodes(ledger, run) : { next: [], more: true as const };
    starts.set(run, { step, owner: settingsOf(ledger, ledger.taskOf(run)).owner });
    admit(ledger);
  }
}
