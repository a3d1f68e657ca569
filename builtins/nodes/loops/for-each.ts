import { setImmediate as nextTurn } from "node:timers/promises";
import {
  attemptItem,
  compute,
  type Json,
  type NodeCall,
  NodeFailure,
  type NodeFailureOptions,
  OUTPUT_BYTES,
  partFailed,
  Refusal,
  retryAdviceOf,
  seriesNamer,
  spreadOver,
  toJson,
  tooLarge,
} from "../../../extend.ts";
import type { ForEachSettings } from "./declare.ts";
import { LOOP_LIMIT, MAX_SPREAD } from "./limits.ts";

type Call = NodeCall<Required<ForEachSettings>>;
/** An item is known by its content, since another attempt may find the list changed or in another order. */
type FinishedItem = { id: string; output: Json };
/** The list of one attempt. Its outputs are kept from index `first` on, past those of earlier attempts. */
type Plan = { items: Json[]; first: number; shares: number };
type Advice = { attempt: number; retry: NonNullable<NodeFailureOptions["retry"]> };

/** Where a loop that is spread keeps its plan. Below it is what each share's failure said about retrying. */
const PLAN = -1;

export async function runForEach(call: Call): Promise<unknown> {
  const { settings, context, services, job } = call;
  const kept = await services.finishedItems(PLAN - MAX_SPREAD);
  const outputs = [...kept].flatMap(([index, value]) => (index >= 0 ? [value as FinishedItem] : []));
  const finished = new Map(outputs.map(({ id, output }) => [id, output]));
  const isPlanned = job.share !== undefined || job.shareErrors !== undefined;
  const plan = isPlanned ? (kept.get(PLAN) as Plan) : await planOf(call, kept);
  const ids = plan.items.map(seriesNamer());
  const pending = [...ids.entries()].filter(([, id]) => !finished.has(id));
  if (job.share !== undefined) return runShare(call, plan, pending, job.share);

  if (!isPlanned) {
    if (finished.size > 0) context.log(`${pending.length} of ${ids.length} items are left from earlier attempts.`);
    await services.reportItems(
      ids.map((id, index) => {
        const label = JSON.stringify(plan.items[index]);
        return { id, index, label, status: finished.has(id) ? "succeeded" : "waiting", attempts: {} };
      }),
    );
  }
  if (job.shareErrors && pending.length > 0) throw failureOfShares(call, kept, `${pending.length} of ${ids.length}`);
  if (plan.shares > 1 && pending.length > 0) {
    await services.finishItem(PLAN, plan);
    return spreadOver(plan.shares);
  }
  const { count, first } = await runItems(call, plan, pending, finished);
  if (first && settings.onFailure === "continue") throw partFailed(`${count} of ${ids.length} items failed`, first);
  if (first) throw first;
  return ids.map((id) => finished.get(id) ?? null);
}

async function planOf({ settings, context }: Call, kept: Map<number, Json>): Promise<Plan> {
  const items: unknown = await compute(settings.items, context);
  if (!Array.isArray(items)) throw new Refusal("invalid", "items did not give a list.");
  if (items.length > LOOP_LIMIT) {
    throw new Refusal("too-large", `items has ${items.length} entries, and the limit is ${LOOP_LIMIT}.`, {
      fix: "Make each item a batch.",
    });
  }
  const first = [...kept.keys()].reduce((spare, index) => Math.max(spare, index + 1), 0);
  return { items: toJson(items, "items") as Json[], first, shares: Math.min(settings.spread, items.length) };
}

async function runShare(call: Call, plan: Plan, pending: [number, string][], share: number): Promise<void> {
  const own = pending.filter(([index]) => index % plan.shares === share);
  const { first } = await runItems(call, plan, own, new Map());
  if (!first) return;
  const retry = retryAdviceOf(first);
  if (retry !== undefined) await call.services.finishItem(PLAN - 1 - share, { attempt: call.job.attempt, retry });
  throw first;
}

function failureOfShares({ job }: Call, kept: Map<number, Json>, left: string): Error {
  const advice = [...kept].flatMap(([index, value]) => (index < PLAN ? [value as Advice] : []));
  const retry = advice.find(({ attempt }) => attempt === job.attempt)?.retry;
  const cause = job.shareErrors?.find((error) => error !== null) ?? undefined;
  return new NodeFailure(`${left} items did not succeed`, { retry, cause });
}

/** Adds their outputs to `finished`, and gives how many failed, with the first failure. */
async function runItems(
  call: Call,
  plan: Plan,
  pending: [number, string][],
  finished: Map<string, Json>,
): Promise<{ count: number; first?: Error }> {
  const { settings, context, services } = call;
  const failures: { count: number; first?: Error } = { count: 0 };
  let bytes = 0;
  const mustStop = (): boolean =>
    context.signal.aborted || bytes > OUTPUT_BYTES || (failures.count > 0 && settings.onFailure === "stop");
  const queue = pending.values();
  async function work(): Promise<void> {
    for (const [index, id] of queue) {
      if (mustStop()) return;
      try {
        await attemptItem(call, { id, index }, async (own) => {
          const result = await settings.run({ ...own, item: plan.items[index], index });
          context.signal.throwIfAborted();
          const output = toJson(result ?? null, "output");
          bytes += JSON.stringify(output).length;
          if (bytes > OUTPUT_BYTES) throw tooLarge("The loop's output");
          await services.finishItem(plan.first + index, { id, output });
          finished.set(id, output);
        });
      } catch (cause) {
        failures.count += 1;
        failures.first ??= partFailed(`The item at index ${index} failed`, cause);
      }
      // Items that never wait would keep timeouts and heartbeats from their turn.
      await nextTurn();
    }
  }
  await Promise.all(Array.from({ length: settings.concurrency }, work));
  return failures;
}
