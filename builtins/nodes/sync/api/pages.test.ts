import { expect, test, vi } from "vitest";
import { pagedApi } from "../../../../index.ts";
import { sync } from "../../../../test/support/data-nodes.ts";
import { recordingServer } from "../../../../test/support/http-server.ts";

const waits = vi.hoisted((): number[] => []);
vi.mock("node:timers/promises", async (original) => ({
  ...(await original()),
  setTimeout: async (ms: number) => void waits.push(ms),
}));

const ALL = [1, 2, 3, 4, 5].map((id) => ({ id }));
const from = (start) => ALL.slice(Number(start), Number(start) + 2);

/** `answer` is given the query, and gives a body, headers and a status. */
async function read(options, answer, circumstances?) {
  waits.length = 0;
  const server = await recordingServer((response, request) => {
    const query = Object.fromEntries(new URL(request.url, server.url).searchParams);
    const [body, headers, status = 200] = answer(query, request, server.received.length);
    if (status === 0) return void response.destroy();
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  });
  const rows = [];
  const to = { write: (batch) => rows.push(...batch) };
  const attempt = await sync(
    { from: { rows: pagedApi({ url: `${server.url}/orders`, ...options }) }, to },
    circumstances,
  );
  return { ...attempt, rows, received: server.received, fault: attempt.error?.message };
}

const linked = ({ at = 0 }) => [from(at), at < 4 ? { link: `</orders?at=${Number(at) + 2}>; rel="next"` } : {}];

test.each([
  ["a Link header", {}, linked],
  [
    "a link in the body",
    { items: "value" },
    ({ at = 0 }) => [{ value: from(at), "@odata.nextLink": at < 4 ? `/orders?at=${+at + 2}` : undefined }],
  ],
  [
    "a cursor",
    { items: "data", paging: { by: "cursor", param: "after", cursor: "meta.token" } },
    ({ after = 0 }) => [{ data: from(after), meta: { token: after < 4 ? `${+after + 2}` : null } }],
  ],
  [
    "the last id",
    { items: "data", paging: { by: "cursor", param: "after", cursor: ({ data }) => data.at(-1).id } },
    ({ after = 0 }) => [{ data: from(after), has_more: after < 4 }],
  ],
  ["offsets, with short pages", { query: { limit: 100 }, paging: { by: "offset" } }, ({ offset }) => [from(offset)]],
  [
    "numbers, up to a total",
    { items: "rows", paging: { by: "page", total: "count" } },
    ({ page }) => (page > 3 ? [{}, {}, 404] : [{ rows: from(page * 2 - 2), count: 5 }]),
  ],
  [
    "numbers, with the last page again past the end",
    { items: "rows", paging: { by: "page", total: "count" } },
    ({ page }) => [{ rows: from(Math.min(page, 3) * 2 - 2), count: 5 }],
  ],
  [
    "offsets, while a new row pushes the others on",
    { paging: { by: "offset" } },
    ({ offset }) => [from(Math.max(offset - 1, 0))],
  ],
  [
    "nothing, where a total is not of rows",
    { items: "lines", paging: { by: "link", link: () => null } },
    () => [{ lines: ALL, total: 99 }],
  ],
  [
    "an offset in a JSON body",
    { json: { range: { size: 2 } }, paging: { by: "offset", param: "range.from" } },
    (_query, { body }) => [from(JSON.parse(body).range.from)],
  ],
])("pages by %s", async (_name, options, answer) => {
  expect(await read(options, answer)).toMatchObject({ rows: ALL, fault: undefined });
});

test.each([
  [
    "a next page that it cannot follow",
    { items: "data" },
    () => [{ data: ALL, has_more: true }],
    "says that there is a next page",
  ],
  [
    "a misspelt cursor",
    { items: "data", paging: { by: "cursor", param: "c", cursor: "nxt" } },
    () => [{ data: ALL, next_cursor: "a" }],
    "paging.cursor",
  ],
  ["an ignored parameter", { paging: { by: "offset" } }, () => [ALL], "the same rows for two pages"],
  ["a loop", {}, () => [[], { link: '</orders>; rel="next"' }], "leads back"],
  [
    "a list that ends early",
    { items: "rows", paging: { by: "offset", total: "n" } },
    ({ offset }) => [{ rows: from(offset), n: 9 }],
    "after 5 of its 9 rows",
  ],
  ...[2, 3, 4].map((n) => [
    `a total of ${n} that counts something else`,
    { items: "rows", paging: { by: "offset", total: "n" } },
    ({ offset }) => [{ rows: from(offset), n }],
    "more rows than paging.total",
  ]),
  ["one page of a longer list", { items: "rows" }, () => [{ rows: from(0), total: 5 }], "2 rows of a total of 5"],
  [
    "a list whose pages count from 0",
    { paging: { by: "page" } },
    ({ page }) => [from(page * 2), { "x-total-count": "5" }],
    "after 3 of its 5 rows",
  ],
  ["rows in another place", { items: "data" }, () => [{ results: ALL }], "It has: results"],
  ["too many pages", { maxPages: 2 }, linked, "over 2 pages"],
  ["a page that is missing", {}, (query) => (query.at ? [{}, {}, 404] : linked(query)), "(page 2) answered 404"],
])("%s loads nothing", async (_name, options, answer, message) => {
  expect(await read(options, answer)).toMatchObject({ rows: [], fault: expect.stringContaining(message) });
});

test("a link to another server is not followed, and the token is not shown", async () => {
  vi.stubEnv("SHOP_TOKEN", "a-long-secret-token");
  const other = await recordingServer((response) => response.end("[]"));
  const options = { bearerEnv: "SHOP_TOKEN" };
  expect((await read(options, () => [ALL, { link: `<${other.url}/x>; rel="next"` }])).fault).toContain(
    "another server",
  );
  expect(other.received).toEqual([]);
  const { fault, received } = await read(options, (_query, { headers }) => [headers.authorization, {}, 401]);
  expect(fault).toMatch(/answered 401(?!.*secret-token)/);
  expect(received).toHaveLength(1);
});

test("a page is asked for again as the API says, or after a growing wait", async () => {
  const trouble = { 2: [{}, { "retry-after": "7" }, 429], 4: [{}, {}, 503], 5: [{}, {}, 0] };
  const { rows } = await read({}, (query, _request, count) => trouble[count] ?? linked(query));
  expect({ rows, waits }).toEqual({ rows: ALL, waits: [7000, 500, 1000] });
  expect((await read({ attempts: 3 }, () => [{}, {}, 503])).received).toHaveLength(3);
});

test("a wait that is too long is left to the node's retry", async () => {
  const attempt = await read({}, () => [{}, { "retry-after": "3600" }, 429]);
  expect(attempt).toMatchObject({ fault: expect.stringContaining("maxWait"), retry: { afterMs: 3_600_000 } });
});

test("requests keep to the declared rate, and to the API's quota", async () => {
  await read({ rateLimit: { requests: 2, per: "2h" } }, linked);
  // The waits are not real, so the second is measured from the same moment as the first.
  expect(waits.map((ms) => Math.round(ms / 3_600_000))).toEqual([1, 2]);
  const quota = {
    "x-ratelimit-remaining": "0",
    "x-ratelimit-reset": "1800000030",
    date: new Date(18e11).toUTCString(),
  };
  await read({}, (query) => [linked(query)[0], { ...linked(query)[1], ...quota }]);
  expect(waits).toEqual([30_000, 30_000]);
});

test("wrong options are refused where they are declared", () => {
  expect(() => pagedApi({ url: "ftp://shop" })).toThrow("url must start with http");
  expect(() => pagedApi({ urlEnv: "SHOP_URL", paging: { by: "token" } })).toThrow("paging.by is not");
});
