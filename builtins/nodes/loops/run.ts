import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import {
  compute,
  contextOfPart,
  type Json,
  type NodeCall,
  partFailed,
  Refusal,
  toJson,
  type Waiting,
  waitFor,
} from "../../../extend.ts";
import type { WhileSettings } from "./declare.ts";
import { LOOP_LIMIT } from "./limits.ts";

/** A shorter delay is over before a timer and another activity would be. */
const LONG_DELAY_MS = 1000;

export async function runWhile(call: NodeCall<Required<WhileSettings> & { delay: number }>): Promise<Json | Waiting> {
  const { settings, context, job, services } = call;
  const { signal } = context;
  /** The round whose delay is over. Its condition was asked before that. */
  const dueIndex = job.wait?.state as number | undefined;
  const fromIndex = dueIndex === undefined ? 0 : dueIndex - 1;
  const kept = await services.finishedItems(fromIndex);
  const rounds = fromIndex + kept.size;
  let state = toJson(rounds > 0 ? kept.get(rounds - 1) : await compute(settings.initial, context), "initial");
  for (let index = rounds; ; index++) {
    const round = { ...contextOfPart(call, String(index)), state, index };
    if (index !== dueIndex && !(await settings.condition(round))) return state;
    if (index >= settings.maxRounds) {
      throw new Refusal("too-large", `The condition still holds after ${index} rounds.`, {
        fix: `Check the condition, or raise maxRounds (at most ${LOOP_LIMIT}).`,
      });
    }
    const delayMs = index === 0 || index === dueIndex ? 0 : settings.delay;
    if (delayMs >= LONG_DELAY_MS) return waitFor(`the time for round ${index + 1}`, { delayMs, state: index });
    await (delayMs > 0 ? sleep(delayMs, null, { signal }) : nextTurn(null, { signal }));
    try {
      state = toJson((await settings.run(round)) ?? null, "state");
    } catch (cause) {
      throw partFailed(`The round at index ${index} failed`, cause);
    }
    signal.throwIfAborted();
    await services.finishItem(index, state);
  }
}
