import { compute } from "../../definitions/kinds/computed.ts";
import type { NotifySettings } from "../../definitions/kinds/notify.ts";
import type { NodeCall } from "./runner.ts";

export async function runNotify({ settings, context, services }: NodeCall<NotifySettings>): Promise<void> {
  const title = String(await compute(settings.title, context));
  const text = String(await compute(settings.text ?? "", context));
  await services.notify(settings.channel.name, { title, text });
}
