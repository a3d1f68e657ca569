import { stripVTControlCharacters } from "node:util";
import type { ChannelSpec, JsonObject } from "../../rules/manifest.ts";
import { redactorOf, spellingsOf } from "../../rules/redaction.ts";
import { sendDingTalk, sendLark, sendSlack, sendWeCom } from "./chat.ts";
import { sendEmail } from "./email.ts";
import { clipToBytes, type Destination, type Message } from "./message.ts";
import { sendWebhook } from "./webhook.ts";

const TIMEOUT_MS = 15_000;
const TITLE_BYTES = 300;
const ERROR_BYTES = 500;

type Sender = (destination: Destination, message: Message, settings: JsonObject) => Promise<void>;

const SENDERS: Record<string, Sender> = {
  email: sendEmail,
  webhook: sendWebhook,
  slack: sendSlack,
  lark: sendLark,
  dingtalk: sendDingTalk,
  wecom: sendWeCom,
};

/** Makes one attempt. The error that it throws holds no secret, so it can be stored and shown. */
export async function deliver(channel: ChannelSpec, message: Message, timeoutMs = TIMEOUT_MS): Promise<void> {
  const signal = AbortSignal.timeout(timeoutMs);
  const hidden: string[] = [];
  const read = (envName: string): string => {
    const value = process.env[envName]?.trim();
    if (!value) throw new Error(`the environment variable ${envName} is not set on the worker`);
    hidden.push(...spellingsOf(value));
    return value;
  };
  try {
    const send = SENDERS[channel.kind];
    if (!send) throw new Error(`this version cannot send to "${channel.kind}"`);
    const { urlEnv, secretEnv } = channel.settings;
    const url = URL.parse(read(String(urlEnv)));
    const scheme = channel.kind === "email" ? "smtp" : "http";
    if (!url || ![`${scheme}:`, `${scheme}s:`].includes(url.protocol)) {
      throw new Error(`${urlEnv} must hold a URL that starts with ${scheme}:// or ${scheme}s://`);
    }
    // A webhook's path and query are its password, and error pages repeat them.
    hidden.push(...[url.pathname, ...url.searchParams.values()].filter((part) => part.length >= 8));
    const secret = typeof secretEnv === "string" ? read(secretEnv) : undefined;
    await send({ url, secret, signal }, tidied(message), channel.settings);
  } catch (error) {
    const cause = signal.aborted ? `no answer within ${timeoutMs / 1000}s` : redactorOf(hidden)(causeOf(error));
    throw new Error(`Channel "${channel.name}": ${clipToBytes(oneLine(cause), ERROR_BYTES)}`);
  }
}

function tidied(message: Message): Message {
  const title = clipToBytes(oneLine(message.title), TITLE_BYTES) || message.task;
  return { ...message, title, text: printable(message.text) };
}

function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|\p{Cs}/gu, "");
}

function oneLine(text: string): string {
  return printable(text.replace(/\s+/g, " ")).trim();
}

/** `fetch` says only "fetch failed", and keeps the reason in `cause`. */
function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause ? causeOf(error.cause) : error.message || String((error as NodeJS.ErrnoException).code);
}
