// A runner starts its own tasks, and must not start or release anything else by that.

import type { Task } from "../../rules/catalog/catalog.ts";
import { settingsOf } from "../../rules/catalog/settings.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import { labelOf } from "../../rules/partitions/partition.ts";
import { Refusal } from "../../rules/refusal.ts";
import { waitingRun } from "../../rules/runs/create.ts";
import type { Period } from "../../rules/time/period.ts";
import type { Caller } from "../access/caller.ts";
import type { ActionRequest } from "./shapes.ts";

export function refuseWhatOnlyOperatorsMay(
  ledger: Ledger,
  { title }: Caller,
  task: Task,
  period: Period,
  { downstream = "none", checkInputs, aside, until }: ActionRequest<"run">,
): void {
  if (downstream !== "none")
    throw new Refusal("forbidden", `${title} may run "${task.name}", but may not wake what is downstream of it.`, {
      field: "downstream",
      fix: "Leave out downstream, or ask an operator.",
    });
  // The run would wait in the place of the one that the trigger makes.
  if (checkInputs)
    throw new Refusal("forbidden", `${title} may run "${task.name}" now, but may not make it wait for its inputs.`, {
      field: "checkInputs",
      fix: "Leave out checkInputs, or ask an operator.",
    });
  if (isPaused(ledger, task, period))
    throw new Refusal("forbidden", `${labelOf(task)} ${period.key} is paused, and ${title} may not go past that.`, {
      fix: "Ask an operator to resume it.",
    });
  if (aside || until !== undefined) return;
  // `run` would release that run without its inputs, and its end would wake its downstream.
  if (waitingRun(ledger, task, period.key) ?? ledger.stateOf(task.id, period.key)?.status === "waiting")
    throw new Refusal(
      "forbidden",
      `${labelOf(task)} ${period.key} has a waiting run, which ${title} may not release.`,
      {
        fix: "Run it aside, or ask an operator.",
      },
    );
}

function isPaused(ledger: Ledger, task: Task, { key }: Period): boolean {
  const isHeld = ledger.taskOverrides.by.task.find(task.id)?.heldPeriods.includes(key);
  return isHeld || settingsOf(ledger, task).mode === "paused" || ledger.stateOf(task.id, key)?.status === "paused";
}
