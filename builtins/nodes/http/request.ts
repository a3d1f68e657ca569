import { compute, entriesOf, type NodeCall, Refusal, readSecret, textOf, toJson } from "../../../extend.ts";
import type { HttpSettings } from "./declare.ts";
import { methodOf } from "./method.ts";

export type HttpCall = Pick<NodeCall<HttpSettings>, "settings" | "context">;

export interface HttpRequest {
  url: URL;
  method: string;
  headers: Headers;
  body: string | URLSearchParams | undefined;
  /** How logs and errors name it, without its query or a secret URL. */
  label: string;
}

export async function requestOf(call: HttpCall): Promise<HttpRequest> {
  const { settings } = call;
  const url = await urlOf(call);
  const headers = await headersOf(call, url);
  const body = await bodyOf(call, headers);
  const method = methodOf(settings);
  const place = settings.urlEnv ? `$${settings.urlEnv}${settings.url ?? ""}` : url.origin + url.pathname;
  return { url, method, headers, body, label: `${method} ${place}` };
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
