import { compute } from "../../definitions/kinds/computed.ts";
import type { HttpSettings } from "../../definitions/kinds/http.ts";
import { Refusal } from "../../rules/refusal.ts";
import { entriesOf, textOf } from "./argument-text.ts";
import { fitted, messageOf } from "./failure.ts";
import { recordable } from "./guarded-services.ts";
import { OUTPUT_BYTES, toJson, tooLarge } from "./output.ts";
import type { NodeCall } from "./runner.ts";
import { readSecret } from "./secrets.ts";

type HttpCall = NodeCall<HttpSettings>;

const QUOTED_LENGTH = 500;

export async function runHttp(call: HttpCall): Promise<{ status: number; body: unknown }> {
  const { settings, context } = call;
  const url = await urlOf(call);
  const headers = await headersOf(call, url);
  const body = await bodyOf(call, headers);
  const method = settings.method ?? (body === undefined ? "GET" : "POST");
  const request = `${method} ${settings.urlEnv ? `$${settings.urlEnv}${settings.url ?? ""}` : url.origin + url.pathname}`;
  // On a redirect to another origin, `fetch` drops Authorization but no other header; and it turns a POST into a GET.
  const follows = !settings.secretHeaders && (method === "GET" || method === "HEAD");
  const response = await fetch(url, {
    method,
    headers,
    body,
    redirect: follows ? "follow" : "manual",
    signal: context.signal,
  }).catch((error: Error) => {
    throw new Refusal("unavailable", `${request} failed: ${messageOf(error.cause ?? error)}`);
  });

  const { status } = response;
  const text = await textOfAnswer(response, request);
  if (!response.ok && !settings.accept?.includes(status)) {
    const detail = recordable(response.headers.get("location") ?? text, QUOTED_LENGTH);
    throw new Refusal("unavailable", `${request} answered ${status} ${detail}`.trim());
  }
  context.log(`${request} answered ${status}.`);
  const isJson = /[/+]json\b/i.test(response.headers.get("content-type") ?? "");
  const answer = text === "" ? null : isJson ? parsed(text, request) : text;
  return { status, body: settings.output ? await fitted(settings.output, answer, "body") : answer };
}

async function urlOf({ settings, context }: HttpCall): Promise<URL> {
  const values = new Map(await entriesOf(settings.path, context));
  const filled = (settings.url ?? "").replace(/\{(\w+)\}/g, (_hole, name: string) => {
    const text = values.has(name) ? textOf(values.get(name), `path.${name}`) : "";
    // No encoding keeps these from naming another resource.
    if (["", ".", ".."].includes(text)) throw new Refusal("invalid", `path.${name} is missing, empty, "." or "..".`);
    return encodeURIComponent(text);
  });
  const url = URL.parse(settings.urlEnv ? readSecret(settings.urlEnv) : filled);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Refusal("invalid", `${settings.urlEnv} must hold a URL that starts with http:// or https://.`);
  }
  if (settings.urlEnv && filled) url.pathname = url.pathname.replace(/\/$/, "") + filled;
  for (const [name, text] of fieldsOf(await entriesOf(settings.query, context))) url.searchParams.append(name, text);
  return url;
}

function fieldsOf(entries: [string, unknown][]): [string, string][] {
  return entries.flatMap(([name, value]) => [value].flat().map((item): [string, string] => [name, textOf(item, name)]));
}

/** Also takes the credentials out of the URL, where `fetch` refuses them. */
async function headersOf({ settings, context }: HttpCall, url: URL): Promise<Headers> {
  const headers = new Headers({ "idempotency-key": encodeURI(context.idempotencyKey) });
  if (url.username || url.password) {
    const credentials = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`));
    headers.set("authorization", `Basic ${credentials.toString("base64")}`);
    url.username = url.password = "";
  }
  for (const [name, value] of await entriesOf(settings.headers, context)) {
    const text = textOf(value, `headers.${name}`);
    if (/[^\t -~]/.test(text)) {
      throw new Refusal("invalid", `The header ${name} holds a line break or a character outside ASCII.`, {
        fix: "Encode the value, or send it in the query or the body.",
      });
    }
    headers.set(name, text);
  }
  for (const [name, envName] of Object.entries(settings.secretHeaders ?? {})) headers.set(name, readSecret(envName));
  if (settings.bearerEnv) headers.set("authorization", `Bearer ${readSecret(settings.bearerEnv)}`);
  return headers;
}

async function bodyOf(
  { settings, context }: HttpCall,
  headers: Headers,
): Promise<string | URLSearchParams | undefined> {
  if (settings.form) return new URLSearchParams(fieldsOf(await entriesOf(settings.form, context)));
  if (settings.json === undefined) return undefined;
  if (!headers.has("content-type")) headers.set("content-type", "application/json");
  return JSON.stringify(toJson(await compute(settings.json, context), "json", { datesAsText: true }));
}

async function textOfAnswer(response: Response, request: string): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length;
    if (bytes > OUTPUT_BYTES) throw tooLarge(`The answer to ${request}`);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function parsed(text: string, request: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Refusal("invalid", `The answer to ${request} claims to be JSON, and is not: ${messageOf(error)}.`);
  }
}
