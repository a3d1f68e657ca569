import querystring from "node:querystring";
import { clipToBytes } from "./message.ts";
import { retryAfterMs } from "./retry-after.ts";

const ANSWER_BYTES = 4096;

/**
 * Posts JSON, and gives the first 4 KiB of a 2xx answer. Any other status throws, a redirect included, since that would
 * carry the message elsewhere. A `user:password@` in the URL is sent as Basic authentication. The error has
 * the answer's `Retry-After` as `retryAfterMs`.
 */
export async function postJson(
  url: URL,
  body: string,
  { signal, headers = {} }: { signal: AbortSignal; headers?: Record<string, string> },
): Promise<string> {
  // `fetch` refuses a URL with credentials.
  const address = new URL(url);
  address.username = "";
  address.password = "";
  const sent = new Headers({ "content-type": "application/json; charset=utf-8" });
  const credentials = basicCredentials(url);
  if (credentials) sent.set("authorization", `Basic ${credentials}`);
  for (const [name, value] of Object.entries(headers)) sent.set(name, value);

  const response = await fetch(address, { method: "POST", headers: sent, body, redirect: "manual", signal });
  let answer = "";
  for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    answer += text;
    if (answer.length > ANSWER_BYTES) break;
  }
  answer = clipToBytes(answer, ANSWER_BYTES);
  if (response.ok) return answer;
  const refusal = new Error(`the server answered ${response.status} ${answer}`);
  throw Object.assign(refusal, { retryAfterMs: retryAfterMs(response.headers) });
}

/** The URL's user and password as Basic authentication encodes them, if it has either. */
export function basicCredentials({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return Buffer.from(querystring.unescape(`${username}:${password}`)).toString("base64");
}
