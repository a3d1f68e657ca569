import { fitted, type Json, NodeFailure, OUTPUT_BYTES, tooLarge } from "../../../extend.ts";
import { nextPageOf } from "./next-page.ts";
import { fetchPage, type Page } from "./page.ts";
import { type HttpCall, type HttpRequest, requestOf } from "./request.ts";

const MAX_PAGES = 10_000;

export async function run(call: HttpCall): Promise<{ status: number; body: unknown }> {
  const { pages, output } = call.settings;
  const request = await requestOf(call);
  const first = await fetchPage(call.settings, request, call.context);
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
    const page = await fetchPage({ ...call.settings, accept: [] }, { ...request, url, label }, call.context);
    size += page.size;
    if (size > OUTPUT_BYTES) throw tooLarge(`The answer to ${request.label}`);
    bodies.push(page.body);
    next = nextPageOf(page.response, page.body);
  }
  return bodies;
}
