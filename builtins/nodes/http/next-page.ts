import type { Json } from "../../../extend.ts";

/** Where APIs put the link to the next page. A field inside another is written with "/". */
const LINK_FIELDS = [
  ...["next", "next_url", "nextUrl", "next_page", "nextPage", "next_page_url", "next_page_uri", "nextLink"],
  ...["@odata.nextLink", "odata.nextLink", "d/__next", "nextRecordsUrl", "_links/next", "links/next", "paging/next"],
  ...["pagination/next", "pagination/next_url", "meta/next", "info/next"],
];
/** Objects in which APIs describe the page, besides the body itself. */
const PAGING_OBJECTS = ["meta", "meta/pagination", "pagination", "paging", "page_context", "response_metadata"];
/** Fields that say there is more, without a link. */
const MORE_FIELDS = [
  ...["has_more", "hasMore", "has_more_page", "has_next", "hasNext", "has_next_page", "hasNextPage"],
  ...["nextPageToken", "next_page_token", "next_cursor", "nextCursor", "NextToken", "nextToken", "next_token"],
  ...["next_page", "nextPage", "next_offset", "nextOffset", "next/after"],
];
const TOTAL_FIELDS = ["total", "total_count", "totalCount"];
const GRAPHQL_DEPTH = 5;
const QUICKBOOKS_PAGE_SIZE = 100;

const LINK = /<([^>]*)>((?:[^<"]|"[^"]*")*)/g;
const RELATIONS = /;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))/i;

/** `undefined` if the answer is whole, or its last page. `url` is `null` if there is more, but no link to it. */
export function nextPageOf(response: Response, body: Json): { url: URL | null } | undefined {
  const link =
    nextInHeader(response.headers.get("link") ?? "") ??
    nextInList(valueAt(body, "links")) ??
    LINK_FIELDS.map((path) => linkIn(valueAt(body, path))).find((found) => found !== undefined);
  if (link !== undefined) return { url: URL.parse(link, response.url) };
  // Some APIs answer with a pair: a description of the page, and its rows.
  const isPair = Array.isArray(body) && body.length === 2 && Array.isArray(body[1]);
  const places = [isPair ? body[0] : body, ...PAGING_OBJECTS.map((path) => valueAt(body, path))];
  const hasMore =
    headersSayMore(response.headers) ||
    // Not under "paging", where some APIs give a cursor with the last page too.
    Boolean(valueAt(body, "meta/cursors/after")) ||
    places.some((place) => fieldsSayMore(place) || countsSayMore(place)) ||
    squareSaysMore(body) ||
    plaidSaysMore(body) ||
    quickBooksSaysMore(valueAt(body, "QueryResponse"), response.url) ||
    graphqlSaysMore(valueAt(body, "data"), GRAPHQL_DEPTH);
  return hasMore ? { url: null } : undefined;
}

/** How many rows the whole list has, if the answer says so in a usual place. */
export function statedTotal(response: Response, body: Json): number | undefined {
  const places = [body, ...PAGING_OBJECTS.map((path) => valueAt(body, path))];
  const header = response.headers.get("x-total-count");
  return [
    ...places.flatMap((place) => TOTAL_FIELDS.map((name) => valueAt(place, name))),
    header && Number(header),
  ].find((value): value is number => Number.isInteger(value));
}

function headersSayMore(headers: Headers): boolean {
  const [, last, total] = /\d+-(\d+)\/(\d+)/.exec(headers.get("content-range") ?? "") ?? [];
  return Boolean(headers.get("x-next-page")) || Number(last) + 1 < Number(total);
}

function fieldsSayMore(place: Json | undefined): boolean {
  const isSet = (value: Json | undefined): boolean => Boolean(value) && value !== "false";
  // A feed of changes gives a cursor with its last page too, for the next time.
  if (valueAt(place, "has_more") === false) return false;
  return (
    MORE_FIELDS.some((path) => isSet(valueAt(place, path))) ||
    valueAt(place, "isLast") === false ||
    (valueAt(place, "last") === false && valueAt(place, "totalPages") !== undefined)
  );
}

/** A count that is missing is NaN, so no comparison with it holds. */
function countsSayMore(place: Json | undefined): boolean {
  const count = (...names: string[]): number =>
    Number(names.map((name) => valueAt(place, name)).find((value) => ["number", "string"].includes(typeof value)));
  const page = count("page", "current_page", "currentPage");
  const pages = count("total_pages", "totalPages", "pageCount", "page_count", "last_page");
  const reached = count("offset", "startAt", "skip") + count("limit", "maxResults");
  // Some APIs count pages from 0, so a page 0 of 1 is the last.
  // A lone "pages", with no size of a page, may count those of a document.
  const listPages = count("per_page", "perPage") > 0 ? count("pages") : Number.NaN;
  return Math.max(page, 1) < pages || page < listPages || reached < count(...TOTAL_FIELDS);
}

/** Square gives a cursor beside the rows, and leaves it out of the last page. */
function squareSaysMore(body: Json): boolean {
  const cursor = valueAt(body, "cursor");
  if (typeof cursor !== "string" || cursor === "" || valueAt(body, "has_more") === false) return false;
  return Object.values(body ?? {}).some(Array.isArray);
}

/** Plaid gives the number of all rows, and neither the offset nor the size of a page. */
function plaidSaysMore(body: Json): boolean {
  return ["transactions", "investment_transactions"].some((name) => {
    const rows = valueAt(body, name);
    return Array.isArray(rows) && rows.length < Number(valueAt(body, `total_${name}`));
  });
}

/** QuickBooks' `maxResults` counts the rows that it gave. Often the only sign of more is that the page is full. */
function quickBooksSaysMore(page: Json | undefined, url: string): boolean {
  const rows = Number(valueAt(page, "maxResults"));
  const query = URL.parse(url)?.searchParams.get("query") ?? "";
  const pageSize = Number(/\bmaxresults\s+(\d+)/i.exec(query)?.[1] ?? QUICKBOOKS_PAGE_SIZE);
  const reached = Number(valueAt(page, "startPosition")) - 1 + rows;
  return rows >= pageSize || reached < Number(valueAt(page, "totalCount"));
}

function graphqlSaysMore(value: Json | undefined, depth: number): boolean {
  if (depth === 0 || !value || typeof value !== "object" || Array.isArray(value)) return false;
  if (valueAt(value, "pageInfo/hasNextPage") === true) return true;
  return Object.values(value).some((inner) => graphqlSaysMore(inner, depth - 1));
}

function nextInList(links: Json | undefined): string | undefined {
  return Array.isArray(links) ? linkIn(links.find((link) => valueAt(link, "rel") === "next")) : undefined;
}

function nextInHeader(header: string): string | undefined {
  for (const [, target, parameters = ""] of header.matchAll(LINK)) {
    const [, quoted, bare = quoted] = RELATIONS.exec(parameters) ?? [];
    // Sentry gives a next link with every page, and says so when it is empty.
    if (bare?.toLowerCase().split(/\s+/).includes("next") && !parameters.includes('results="false"')) return target;
  }
  return undefined;
}

function valueAt(body: Json | undefined, path: string): Json | undefined {
  let value = body;
  for (const key of path.split("/"))
    value = value && typeof value === "object" && !Array.isArray(value) ? value[key] : undefined;
  return value;
}

/** A field named "next" may as well hold a date or a name, so only what looks like a URL counts. */
function linkIn(value: Json | undefined): string | undefined {
  const link = valueAt(value, "href") ?? valueAt(value, "link") ?? valueAt(value, "uri") ?? value;
  return typeof link === "string" && /^(https?:\/\/|\/|[\w./-]*\?\S+=)/i.test(link) ? link : undefined;
}
