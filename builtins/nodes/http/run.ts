import { fetch } from "undici";
import { fitted, type Json, messageOf, NodeFailure, OUTPUT_BYTES, recordable, tooLarge } from "../../../extend.ts";
import { bytesOfAnswer, refuseFailureInBody, refuseLoginPage, valueOfAnswer } from "./answer.ts";
import { packedDispatcher } from "./compression.ts";
import { nextPageOf } from "./next-page.ts";
import { type HttpCall, type HttpRequest, requestOf } from "./request.ts";
import { retryAdvice } from "./retry.ts";

const QUOTED_LENGTH = 500;
const MAX_PAGES = 10_000;

interface Page {
  response: Response;
  body: Json;
  size: number;
}

export async function run(call: HttpCall): Promise<{ status: number; body: unknown }> {
  const { pages, output } = call.settings;
  const request = await requestOf(call);
  const first = await fetchPage(call, request);
  if (!pages && nextPageOf(first.response, first.body)) {
    throw new NodeFailure(`The answer to ${request.label} is one page, and says that there is a next.`, {
      fix: 'Set pages: "all" to fetch every page, or pages: "first" if one is enough.',
      retry: false,
    });
  }
  const body = pages === "all" ? await allPages(call, request, first) : first.body;
  return { status: first.response.status, body: output ? await fitted(output, body, "body") : body };
}

async function allPages(call: HttpCall, request: HttpRequest, first: Page): Promise<Json[]> {
  const refusal = (fault: string): NodeFailure =>
    new NodeFailure(`The answer to ${request.label} ${fault}.`, {
      fix: "Fetch the pages with node.while.",
      retry: false,
    });
  const bodies = [first.body];
  const visited = new Set([request.url.href]);
  let size = first.size;
  for (let next = nextPageOf(first.response, first.body); next; ) {
    const { url } = next;
    if (!url) throw refusal("has a next page, but no link to it");
    if (request.method !== "GET") throw refusal("has a next page, and only a GET is repeated for it");
    // The request's credentials go with it.
    if (url.origin !== request.url.origin) throw refusal(`has its next page on another server, ${url.origin}`);
    if (visited.has(url.href)) throw refusal("links back to a page that was already fetched");
    if (bodies.length === MAX_PAGES) throw refusal(`has over ${MAX_PAGES} pages`);
    visited.add(url.href);
    const label = `${request.label} (page ${bodies.length + 1})`;
    // `accept` is for the first page alone: a later one that is missing would leave the list short.
    const page = await fetchPage({ ...call, settings: { ...call.settings, accept: [] } }, { ...request, url, label });
    size += page.size;
    if (size > OUTPUT_BYTES) throw tooLarge(`The answer to ${request.label}`);
    bodies.push(page.body);
    next = nextPageOf(page.response, page.body);
  }
  return bodies;
}

async function fetchPage({ settings, context }: HttpCall, request: HttpRequest): Promise<Page> {
  const { url, method, headers, body, label } = request;
  // On a redirect to another origin, `fetch` drops Authorization but no other header; and it turns a POST into a GET.
  const follows = !settings.secretHeaders && (method === "GET" || method === "HEAD");
  const response = await fetch(url, {
    method,
    headers,
    body,
    redirect: follows ? "follow" : "manual",
    signal: context.signal,
    dispatcher: packedDispatcher(),
  }).catch((error: Error) => {
    throw new NodeFailure(`${label} failed: ${messageOf(error.cause ?? error)}`);
  });

  const { status } = response;
  const bytes = await bytesOfAnswer(response, label);
  if (!response.ok && !settings.accept?.includes(status)) {
    const detail = recordable(response.headers.get("location") ?? bytes.toString(), QUOTED_LENGTH);
    const retry = retryAdvice(response, settings.retryOn);
    const wait = retry ? `and asked to wait ${Math.ceil(retry.afterMs / 1000)}s. ` : "";
    throw new NodeFailure(`${label} answered ${status} ${wait}${detail}`.trim(), { retry });
  }
  refuseLoginPage(response, request);
  context.log(`${label} answered ${status}.`);
  const value = valueOfAnswer(response, bytes, label, settings.encoding);
  if (!settings.accept?.includes(status)) refuseFailureInBody(status, value, label);
  return { response, body: value, size: bytes.length };
}
