import { compute, type JsonObject, type NodeCall, Refusal, referenceTo, SUSPENDED, toJson } from "../../../extend.ts";
import type { InvokeSettings } from "./declare.ts";

export async function run({ settings, context, job, services }: NodeCall<InvokeSettings>): Promise<unknown> {
  const invoked = await services.invoke(referenceTo(settings.task, job), {
    period: await compute(settings.period, context),
    params: toJson(await compute(settings.params ?? {}, context), "params") as JsonObject,
  });
  if (!invoked) return SUSPENDED;
  const { id, period, status, reason, outputs } = invoked;
  if (status === "succeeded") return { id, period, outputs };
  const ending = status === "failed" ? status : `was ${status}`;
  throw new Refusal(
    "conflict",
    `The run of "${settings.task.name}" for ${period} ${ending}${reason ? `: ${reason}` : "."}`,
  );
}
