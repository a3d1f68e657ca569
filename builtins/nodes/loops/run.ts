import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import {
  compute,
  contextOfPart,
  type Json,
  type NodeCall,
  OUTPUT_BYTES,
  partFailed,
  Refusal,
  seriesNamer,
  toJson,
  tooLarge,
  type Waiting,
  waitFor,
} from "../../../extend.ts";
import type { ForEachSettings, WhileSettings } from "./declare.ts";
import { LOOP_LIMIT } from "./limits.ts";

/** A shorter delay is over before a timer and another activity would be. */
const LONG_DELAY_MS = 1000;

/** An item is known by its content, since another attempt may find the list changed or in another order. */
type FinishedItem = { id: string; output: Json };

export async function runForEach(call: NodeCall<ForEachSettings & { concurrency: number }>): Promise<Json[]> {
  const { settings, context, services } = call;
  const items = listOf(await compute(settings.items, context));
  const ids = items.map(seriesNamer());
  const kept = (await services.finishedItems()) as Map<number, FinishedItem>;
  const finished = new Map([...kept.values()].map(({ id, output }) => [id, output]));
  const pending = [...ids.entries()].filter(([, id]) => !finished.has(id));
  if (kept.size > 0) context.log(`${pending.length} of ${items.length} items are left from earlier attempts.`);

  let spareIndex = [...kept.keys()].reduce((spare, index) => Math.max(spare, index + 1), items.length);
  let bytes = 0;
  let failure: Error | undefined;
  const queue = pending.values();
  async function work(): Promise<void> {
    for (const [index, id] of queue) {
      if (failure || context.signal.aborted) return;
      try {
        const result = await settings.run({ ...contextOfPart(call, id), item: items[index], index });
        context.signal.throwIfAborted();
        const output = toJson(result ?? null, "output");
        bytes += JSON.stringify(output).length;
        if (bytes > OUTPUT_BYTES) throw tooLarge("The loop's output");
        await services.finishItem(kept.has(index) ? spareIndex++ : index, { id, output });
        finished.set(id, output);
      } catch (cause) {
        failure ??= partFailed(`The item at index ${index} failed`, cause);
      }
      // Items that never wait would keep timeouts and heartbeats from their turn.
      await nextTurn();
    }
  }
  await Promise.all(Array.from({ length: settings.concurrency }, work));
  if (failure) throw failure;
  return ids.map((id) => finished.get(id) ?? null);
}

function listOf(items: unknown): Json[] {
  if (!Array.isArray(items)) throw new Refusal("invalid", "items did not give a list.");
  if (items.length > LOOP_LIMIT) {
    throw new Refusal("too-large", `items has ${items.length} entries, and the limit is ${LOOP_LIMIT}.`, {
      fix: "Make each item a batch.",
    });
  }
  return toJson(items, "items") as Json[];
}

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
