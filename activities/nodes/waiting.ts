// How a kind of node asks to wait.
import type { WaitRequest } from "../../rules/ledger/wait-records.ts";
import { LIMITS } from "../../rules/manifest/limits.ts";
import { Refusal } from "../../rules/refusal.ts";
import { DAY } from "../../rules/time/days.ts";
import { recordable } from "./guarded-services.ts";
import { toJson } from "./output.ts";
import { secretsIn } from "./secrets.ts";

/** The state is read and written at every step of the node. */
const STATE_BYTES = 64 * 1024;
const SUBJECT_LENGTH = 200;
const NOTE_LENGTH = 500;
/** Shared by every copy of Tidegate, since a package may bring its own. */
const WAITING = Symbol.for("tidegate.waiting");

/** How a node waits. */
export interface WaitOptions {
  /** When to call `run` again. Without it, only an answer or the node's timeout ends the wait. */
  delayMs?: number | undefined;
  /** JSON of up to 64 KiB, which the next call finds in `job.wait.state`. */
  state?: unknown;
  /** A sentence about how it is going, which is shown with the wait. */
  note?: string | undefined;
  /** Something runs elsewhere. If the attempt is given up, the kind's `cancel` is called first. */
  cancellable?: boolean | undefined;
  /** The next call only looks, so it is repeated after a lost worker even if the node is not idempotent. */
  repeatable?: boolean | undefined;
  /** Nothing depends on the time really passing, so `run --local` and tests go on at once. */
  skippable?: boolean | undefined;
  /** Asks for `tidegate approve` or `reject`, which comes as `job.wait.answer`. By default any operator may decide. */
  question?: { text: string; approvers?: readonly string[] | undefined } | undefined;
}

/** What `waitFor` gives. */
export interface Waiting {
  readonly [WAITING]: WaitRequest;
}

/**
 * Return this from a kind's `run` to wait without a worker slot. `run` is then called again, in the same attempt and
 * on any worker, with `job.wait`. `subject` continues "It waits for".
 *
 * @example
 * ```ts
 * export async function run({ job }: NodeCall<Settings>) {
 *   const id = job.wait?.state ?? (await startExport());
 *   if (job.wait && (await isReady(id))) return { id };
 *   return waitFor(`export ${id}`, { delayMs: 60_000, state: id });
 * }
 * ```
 */
export function waitFor(subject: string, options: WaitOptions): Waiting {
  const { delayMs, note, question } = options;
  if (delayMs !== undefined && !(delayMs >= 0 && delayMs <= LIMITS.durationDays * DAY))
    throw new Refusal("invalid", `A node can wait from 0 ms to ${LIMITS.durationDays} days, and not ${delayMs} ms.`);
  if (question && delayMs !== undefined)
    throw new Refusal("invalid", "A wait with a question takes no delayMs.", { fix: "Give the node a timeout." });
  const state = toJson(options.state ?? null, "state");
  if (Buffer.byteLength(JSON.stringify(state)) > STATE_BYTES)
    throw new Refusal("too-large", `What the node keeps while it waits is over ${STATE_BYTES / 1024} KiB.`);
  return {
    [WAITING]: {
      for: recordable(subject, SUBJECT_LENGTH),
      delayMs: delayMs === undefined ? null : Math.ceil(delayMs),
      state,
      secrets: secretsIn(state),
      note: note && recordable(note, NOTE_LENGTH),
      isCancellable: options.cancellable,
      isRepeatable: options.repeatable,
      isSkippable: options.skippable,
      question: question && { text: recordable(question.text), approvers: question.approvers ?? null },
    },
  };
}

/** What a runner's result asks for, if it was made by `waitFor`. */
export function requestOf(result: unknown): WaitRequest | undefined {
  return (result as Partial<Waiting> | null | undefined)?.[WAITING];
}
