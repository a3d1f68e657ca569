import { compute, type NodeCall } from "../../../extend.ts";
import type { NotifySettings } from "./declare.ts";

export async function run({ settings, context, services }: NodeCall<NotifySettings>): Promise<void> {
  const title = String(await compute(settings.title, context));
  const text = String(await compute(settings.text ?? "", context));
  await services.notify(settings.channel.name, { title, text });
}
