import { isAscii, isUtf8 } from "node:buffer";
import { type Json, NodeFailure, OUTPUT_BYTES, recordable, tooLarge } from "../../../extend.ts";
import { decodeText } from "../../formats/spelling/text.ts";
import { parseExactJson } from "../exact-json.ts";
import { unpacked } from "./compression.ts";
import type { HttpRequest } from "./request.ts";

const QUOTED_LENGTH = 100;
const QUOTED_FAILURE_LENGTH = 500;
const GRAPHQL_FIELDS = ["data", "errors", "extensions"];
const LATIN_CHARSET = /^(iso[-_]?8859[-_]?15?|latin-?1|(windows-|cp)1252|(us-)?ascii)$/i;
const LOGIN_PATH = /\/(?:log[-_]?[io]n|sign[-_]?[io]n|sso|saml2?|authorize|authenticate)(?:$|[/.;])/i;

export async function bytesOfAnswer(response: Response, label: string): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > OUTPUT_BYTES) throw tooLarge(`The answer to ${label}`);
    chunks.push(chunk);
  }
  return unpacked(Buffer.concat(chunks), response.headers, label);
}

/** A server that wants a login often redirects to a form, which then answers 200. */
export function refuseLoginPage(response: Response, { url, headers, label }: HttpRequest): void {
  if (!response.redirected) return;
  const landed = new URL(response.url);
  const pathOf = ({ pathname }: URL): string => pathname.replace(/\/$/, "");
  const isLogin = LOGIN_PATH.test(landed.pathname) && !LOGIN_PATH.test(url.pathname);
  const isWebPage = /html/i.test(response.headers.get("content-type") ?? "");
  const wantsWebPage = /html/i.test(headers.get("accept") ?? "");
  // From http to https, or to the same path with a slash, is still the page that was asked for.
  const isSamePage = landed.hostname === url.hostname && pathOf(landed) === pathOf(url) && landed.search === url.search;
  if (!isLogin && (!isWebPage || wantsWebPage || isSamePage)) return;
  throw new NodeFailure(
    `${label} was redirected to ${landed.origin}${landed.pathname}, which looks like a login page.`,
    {
      fix: `Check the credentials. If that page is meant, request its own URL${isLogin ? "" : ', or set headers: { Accept: "text/html" }'}.`,
      retry: false,
    },
  );
}

/** GraphQL servers, and APIs such as Slack's, answer 200 and put the failure in the body. */
export function refuseFailureInBody(status: number, body: Json, label: string): void {
  if (!body || typeof body !== "object" || Array.isArray(body)) return;
  const { errors, ok, success } = body;
  const isGraphql = Object.keys(body).every((key) => GRAPHQL_FIELDS.includes(key));
  const hasErrors = isGraphql && Array.isArray(errors) && errors.length > 0;
  if (!hasErrors && ok !== false && success !== false) return;
  const detail = recordable(JSON.stringify(hasErrors ? { errors } : body), QUOTED_FAILURE_LENGTH);
  throw new NodeFailure(`${label} answered ${status}, and its body reports a failure: ${detail}`, {
    fix: `To take such an answer as it is, set accept: [${status}].`,
  });
}

/** Numbers that JavaScript would round become text, as they do in a SQL node's rows. */
export function valueOfAnswer(
  response: Response,
  bytes: Uint8Array,
  label: string,
  encoding: string | undefined,
): Json {
  if (bytes.length === 0) return null;
  const type = response.headers.get("content-type") ?? "";
  const charset = /;\s*charset\s*=\s*"?([^\s";,]+)/i.exec(type)?.[1] ?? "utf-8";
  if (!encoding) refuseMislabelledUtf8(bytes, charset, label);
  const text = decoded(bytes, encoding ?? charset, label);
  if (!/[/+]json\b/i.test(type)) return text;
  try {
    return parseExactJson(text, (digits) => digits);
  } catch {
    throw new NodeFailure(`The answer to ${label} claims to be JSON, and is not: ${recordable(text, QUOTED_LENGTH)}`);
  }
}

/** Some servers call everything Latin-1. Any bytes fit it, so decoding would garble the text and not fail. */
function refuseMislabelledUtf8(bytes: Uint8Array, charset: string, label: string): void {
  if (!LATIN_CHARSET.test(charset) || isAscii(bytes) || !isUtf8(bytes)) return;
  throw new NodeFailure(`The answer to ${label} is labelled ${charset}, but its bytes are UTF-8.`, {
    fix: `Set encoding: "utf-8". If the label is right, set encoding: "${charset}".`,
    retry: false,
  });
}

function decoded(bytes: Uint8Array, encoding: string, label: string): string {
  try {
    return decodeText(bytes, encoding);
  } catch {
    throw new NodeFailure(`The answer to ${label} cannot be read as ${encoding} text.`, {
      fix: 'Name its real encoding, as in encoding: "windows-1252". Fetch binary data in a function or a script.',
      retry: false,
    });
  }
}
