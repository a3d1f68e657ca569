import { once } from "node:events";
import querystring from "node:querystring";
import { stripVTControlCharacters } from "node:util";
import { builtInChannel } from "../../builtins/channels/kinds.ts";
import type { ChannelKind, Delivery, Sent } from "../../extend/channel.ts";
import { clipToBytes, type Message } from "../../extend/message.ts";
import { basicCredentials } from "../../extend/post-json.ts";
import type { ChannelSpec } from "../../rules/manifest.ts";
import { isOwnCredential, OWN_CREDENTIAL_FAULT } from "../../rules/own-settings.ts";
import { partsOf } from "../../rules/redaction/parts.ts";
import { Redactor } from "../../rules/redaction.ts";
import { DeliveryError } from "./delivery-error.ts";

const TIMEOUT_MS = 15_000;
const TITLE_BYTES = 300;
const ERROR_BYTES = 500;
/** A shorter part of a URL is often an ordinary word. */
const SHORTEST_URL_SECRET = 8;

type FindSecret = (envName: string) => string | undefined;

export interface DeliverOptions {
  /** By name, the kinds that the worker's code uses. A built-in one is found even if that code predates the channel. */
  kinds?: ReadonlyMap<string, ChannelKind>;
  timeoutMs?: number;
  /** By default, a secret is a variable of this process. */
  findSecret?: FindSecret;
}

export function isBuiltIn({ kind }: ChannelSpec): boolean {
  return builtInChannel(kind) !== undefined;
}

/** Makes one attempt. Neither its result nor the `DeliveryError` that it throws holds a secret, so both can be shown. */
export async function deliver(
  channel: ChannelSpec,
  message: Message,
  { kinds, timeoutMs = TIMEOUT_MS, findSecret = (envName) => process.env[envName] }: DeliverOptions = {},
): Promise<Required<Sent>> {
  const signal = AbortSignal.timeout(timeoutMs);
  const hidden: string[] = [];
  const send = async (): Promise<Sent | undefined> => {
    const kind = kinds?.get(channel.kind) ?? builtInChannel(channel.kind);
    if (!kind)
      throw new Error(`this worker's code has no kind of channel "${channel.kind}". Give it the deployed code.`);
    const sender = await kind.load();
    const settings = structuredClone(channel.settings);
    const readers = secretReaders(findSecret, hidden);
    return (await sender.send({ settings, message: tidied(message), signal, ...readers })) ?? undefined;
  };
  const shown = (text: string): string => clipToBytes(oneLine(new Redactor(hidden).text(text)), ERROR_BYTES);
  try {
    // A sender that ignores its signal would otherwise hold up the channel's messages for ever.
    const sent = await Promise.race([send(), once(signal, "abort").then(() => Promise.reject(signal.reason))]);
    return { refused: Array.isArray(sent?.refused) ? sent.refused.map((each) => shown(String(each))) : [] };
  } catch (error) {
    const cause = signal.aborted ? `no answer within ${timeoutMs / 1000}s` : shown(causeOf(error));
    throw new DeliveryError(`Channel "${channel.name}": ${cause}`, askedWaitOf(error));
  }
}

function askedWaitOf(error: unknown): number | undefined {
  if (!(error instanceof Error)) return undefined;
  const { retryAfterMs } = error as Partial<DeliveryError>;
  return typeof retryAfterMs === "number" && retryAfterMs > 0 ? retryAfterMs : askedWaitOf(error.cause);
}

/** Each adds what it reads to `hidden`. */
function secretReaders(findSecret: FindSecret, hidden: string[]): Pick<Delivery, "secret" | "secretUrl"> {
  const secret = (envName: string): string => {
    if (isOwnCredential(envName)) throw new Error(`${envName} ${OWN_CREDENTIAL_FAULT}`);
    const value = findSecret(envName)?.trim();
    if (!value) throw new Error(`the environment variable ${envName} is not set on the worker`);
    hidden.push(...partsOf(value));
    return value;
  };
  const secretUrl = (envName: string, scheme = "http"): URL => {
    const text = secret(envName);
    const url = URL.parse(text);
    if (!url || ![`${scheme}:`, `${scheme}s:`].includes(url.protocol)) {
      const hint = text.includes("@") ? ", with any /, ? or # in its password percent-encoded" : "";
      throw new Error(`${envName} must hold a URL that starts with ${scheme}:// or ${scheme}s://${hint}`);
    }
    // Error pages repeat a webhook's path and query, which are its password. So is a user with no password.
    const token = url.password ? [] : [url.username, querystring.unescape(url.username)];
    const parts = [url.pathname, ...url.searchParams.values(), ...token];
    hidden.push(...parts.filter((part) => part.length >= SHORTEST_URL_SECRET));
    const credentials = basicCredentials(url);
    if (credentials) hidden.push(credentials);
    return url;
  };
  return { secret, secretUrl };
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
