import { compute } from "../../definitions/kinds/computed.ts";
import type { InvokeSettings } from "../../definitions/kinds/invoke.ts";
import type { JsonObject } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";
import { referenceTo } from "./context.ts";
import { toJson } from "./output.ts";
import { type NodeCall, SUSPENDED } from "./runner.ts";

export async function runInvoke({ settings, context, job, services }: NodeCall<InvokeSettings>): Promise<unknown> {
  const run = await services.invoke(referenceTo(settings.task, job), {
    period: await compute(settings.period, context),
    params: toJson(await compute(settings.params ?? {}, context), "params") as JsonObject,
  });
  if (!run) return SUSPENDED;
  const { id, period, status, reason, outputs } = run;
  if (status === "succeeded") return { id, period, outputs };
  const ending = status === "failed" ? status : `was ${status}`;
  throw new Refusal(
    "conflict",
    `The run of "${settings.task.name}" for ${period} ${ending}${reason ? `: ${reason}` : "."}`,
  );
}
