// Goes through an API's pages. A list that may be short is refused, since a replace would take it for the whole.
import { isDeepStrictEqual } from "node:util";
import { fingerprintOf, type Json, type NodeContext, NodeFailure } from "../../../../extend.ts";
import { nextPageOf, statedTotal } from "../../http/next-page.ts";
import type { Page } from "../../http/page.ts";
import { type HttpRequest, requestOf } from "../../http/request.ts";
import type { Row } from "../declare-steps.ts";
import type { ApiSettings } from "./declare.ts";
import { pacedFetcher } from "./pace.ts";

type Field = string | ((body: Json) => unknown);

interface Progress {
  first: HttpRequest;
  page: Page;
  rows: Row[];
  /** So far, with this page. */
  pages: number;
  count: number;
}

export async function* readPages(settings: ApiSettings, context: NodeContext): AsyncGenerator<Row[]> {
  const { paging, maxPages } = settings;
  const first = await requestOf({ settings, context });
  // A server would answer a repeated key with the first page again.
  first.headers.delete("idempotency-key");
  if (!first.headers.has("accept")) first.headers.set("accept", "application/json");
  const fetchPage = pacedFetcher(settings, context);
  const asked = new Set<string>();
  const isCounted = paging.by === "offset" || paging.by === "page";
  let request: HttpRequest | undefined = isCounted ? countedRequest(paging, first, 0, 0) : first;
  let previous: Row[] = [];
  let opening: Row[] | undefined;
  let count = 0;
  while (request) {
    const id = fingerprintOf([request.url.href, String(request.body)]);
    if (asked.has(id)) throw refusal(first, "leads back to a page that was already read", "Check paging.");
    if (asked.size === maxPages) throw refusal(first, `has over ${maxPages} pages`, "Raise maxPages.");
    asked.add(id);
    const page = await fetchPage({ ...request, label: `${first.label} (page ${asked.size})` });
    const rows = rowsOf(page.body, settings.items, first);
    if (rows.length > 0 && isDeepStrictEqual(rows, previous)) {
      throw refusal(first, "gave the same rows for two pages", "Check that paging.param is what the API calls it.");
    }
    count += rows.length;
    request = nextRequest(paging, { first, page, rows, pages: asked.size, count });
    opening ??= rows;
    if (!request && isCounted && paging.total !== undefined && rows.length > 0) {
      const beyond = { ...countedRequest(paging, first, asked.size, count), label: `${first.label} (past its end)` };
      // Many APIs refuse a page past the end, and some give the last or the first again.
      const extra = await fetchPage(beyond).catch(() => context.signal.throwIfAborted());
      if (extra) checkTotalCountsRows(extra.body, [rows, opening], count, settings, paging.total, first);
    }
    const fresh = isCounted ? withoutRepeats(rows, previous) : rows;
    if (fresh.length < rows.length) {
      context.log.warn(
        `Page ${asked.size} repeats ${rows.length - fresh.length} rows of the one before. They are loaded once.`,
      );
    }
    previous = rows;
    yield fresh;
  }
  context.log(`${first.label} gave ${count} rows in ${asked.size} pages.`);
}

/** A number of pages, or of one page's rows, looks just like a total until the page after it is read. */
function checkTotalCountsRows(
  beyond: Json,
  known: Row[][],
  count: number,
  { items }: ApiSettings,
  total: Field,
  first: HttpRequest,
): void {
  let rows: Row[];
  try {
    rows = rowsOf(beyond, items, first);
  } catch {
    return;
  }
  if (rows.length === 0 || known.some((page) => isDeepStrictEqual(page, rows))) return;
  // Rows were added meanwhile.
  if (Number(read(beyond, total)) > count) return;
  throw refusal(first, "has more rows than paging.total says", "Name the number of all rows there, or remove it.");
}

/** A row that is added during the read pushes others on to the next page. Only rows with an id can be told again. */
function withoutRepeats(rows: Row[], previous: Row[]): Row[] {
  const byId = new Map(previous.map((row) => [row?.id, row]));
  return rows.filter((row) => row?.id === undefined || !isDeepStrictEqual(byId.get(row.id), row));
}

function nextRequest(paging: ApiSettings["paging"], progress: Progress): HttpRequest | undefined {
  const { first, page, rows, pages, count } = progress;
  if (paging.by === "link") return linkedRequest(paging.link, progress);
  if (paging.by === "cursor") {
    const cursor = read(page.body, paging.cursor);
    // A feed of changes gives a cursor with its last page too, for the next time.
    if (read(page.body, "has_more") === false) return undefined;
    if (typeof cursor === "number" || (typeof cursor === "string" && cursor !== ""))
      return withParam(first, paging.param, cursor);
    if (cursor) throw refusal(first, "has a cursor that is neither text nor a number", "Check paging.cursor.");
    if (cursor === undefined && typeof paging.cursor === "string") checkIsLast(progress, "paging.cursor");
    return undefined;
  }
  const total = paging.total === undefined ? undefined : Number(read(page.body, paging.total) ?? Number.NaN);
  if (Number.isNaN(total)) throw refusal(first, "has no number where paging.total says", "Check paging.total.");
  if (total !== undefined && count >= total) return undefined;
  // A short page does not end it, since an API may give fewer rows than it was asked for.
  if (rows.length > 0) return countedRequest(paging, first, pages, count);
  // An API that counts its pages from 0 has not been asked for the first.
  const mayHaveSkipped = paging.by === "page" && paging.first === undefined;
  const expected = total ?? (mayHaveSkipped ? statedTotal(page.response, page.body) : undefined);
  if (expected === undefined || count >= expected) return undefined;
  throw new NodeFailure(`${first.label} ended after ${count} of its ${expected} rows.`, {
    fix: "Set paging.first to the number that the API counts from, and check whether the API limits how far it pages.",
  });
}

function linkedRequest(field: Field | undefined, progress: Progress): HttpRequest | undefined {
  const { first, page } = progress;
  const link = field === undefined ? nextPageOf(page.response, page.body)?.url?.href : read(page.body, field);
  if (!link) {
    if (link === undefined && typeof field !== "function") checkIsLast(progress, "paging");
    return undefined;
  }
  const url = typeof link === "string" ? URL.parse(link, page.response.url) : null;
  if (!url) throw refusal(first, "has a next link that is no URL", "Check paging.link.");
  // The request's credentials go with it.
  if (url.origin !== first.url.origin) {
    throw refusal(first, `has its next page on another server, ${url.origin}`, "Page by cursor, offset or page.");
  }
  return { ...first, url };
}

function checkIsLast({ first, page, pages, count }: Progress, option: string): void {
  const total = pages === 1 ? (statedTotal(page.response, page.body) ?? 0) : 0;
  if (count < total) {
    throw refusal(
      first,
      `has ${count} rows of a total of ${total}, and no next page`,
      `Say how to ask for it in ${option}. If the answer is whole, set paging: { by: "link", link: () => null }.`,
    );
  }
  if (!nextPageOf(page.response, page.body)) return;
  throw refusal(first, "says that there is a next page, but not in the way expected", `Say how in ${option}.`);
}

function countedRequest(
  { by, param = by, first: start }: { by: "offset" | "page"; param?: string; first?: number },
  first: HttpRequest,
  pages: number,
  count: number,
): HttpRequest {
  return withParam(first, param, by === "page" ? (start ?? 1) + pages : (start ?? 0) + count);
}

/** It goes in the body if there is one, and otherwise in the query. In JSON, a dot leads into an object. */
function withParam(request: HttpRequest, name: string, value: string | number): HttpRequest {
  if (typeof request.body === "string") {
    return { ...request, body: JSON.stringify(withField(JSON.parse(request.body), name.split("."), value)) };
  }
  const url = new URL(request.url);
  const body = request.body && new URLSearchParams(request.body);
  (body ?? url.searchParams).set(name, String(value));
  return { ...request, url, body };
}

function withField(object: unknown, [name, ...rest]: string[], value: unknown): unknown {
  return name === undefined ? value : { ...Object(object), [name]: withField(Object(object)[name], rest, value) };
}

function rowsOf(body: Json, items: Field | undefined, first: HttpRequest): Row[] {
  const rows = items === undefined ? body : read(body, items);
  if (Array.isArray(rows)) return rows;
  const isObject = typeof body === "object" && body !== null;
  const where = typeof items === "string" ? `at "${items}"` : "where items says";
  throw refusal(
    first,
    items === undefined ? "is not an array of rows" : `has no array ${where}`,
    isObject
      ? `Say in items where the rows are. It has: ${Object.keys(body).slice(0, 20).join(", ")}.`
      : "It must answer with JSON.",
  );
}

/** A name that has dots in it, as `@odata.nextLink` does, is tried whole first. */
function read(body: Json, field: Field): unknown {
  if (typeof field === "function") return field(body);
  if (Object.hasOwn(Object(body), field)) return Object(body)[field];
  return field.split(".").reduce((value: unknown, name) => (value === null ? null : Object(value)[name]), body);
}

function refusal({ label }: HttpRequest, fault: string, fix: string): NodeFailure {
  return new NodeFailure(`The answer to ${label} ${fault}.`, { fix, retry: false });
}
