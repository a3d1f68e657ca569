import { clipToBytes, type Delivery, postJson } from "tidegate/extend";
import type { NtfySettings } from "./declare.ts";

const TEXT_BYTES = 3000;

export async function send({ settings, message, signal, secret, secretUrl }: Delivery<NtfySettings>): Promise<void> {
  const body = JSON.stringify({
    topic: settings.topic,
    title: message.title,
    message: clipToBytes(message.text, TEXT_BYTES),
    click: message.link ?? undefined,
  });
  const headers = settings.tokenEnv ? { authorization: `Bearer ${secret(settings.tokenEnv)}` } : undefined;
  await postJson(secretUrl(settings.urlEnv), body, { signal, headers });
}
