import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { afterEach, expect, test, vi } from "vitest";
import { z } from "zod";
import { compile } from "../../../definitions/compile/compile.ts";
import { task } from "../../../index.ts";
import { recordingServer } from "../../../test/support/http-server.ts";
import { attemptNode } from "../../../test/support/node-attempt.ts";

const request = (settings, options?) => attemptNode((node) => node.http("h", settings), options);
const answering = (status, body, headers = { "content-type": "application/json" }) =>
  recordingServer((response) => response.writeHead(status, headers).end(body));

afterEach(() => vi.unstubAllEnvs());

test("values are encoded, and the answer is parsed", async () => {
  const { url, received } = await answering(201, '{"id":7}');
  const { output } = await request({
    url: `${url}/shops/{shop}?v=1`,
    path: { shop: "a/b?c#d" },
    query: ({ period }) => ({ day: period.key, tag: ["x&y", "订"], none: undefined }),
    json: { text: "it's" },
    output: z.object({ id: z.number() }),
  });
  expect(output).toEqual({ status: 201, body: { id: 7 } });
  expect(received).toMatchObject([
    {
      method: "POST",
      url: "/shops/a%2Fb%3Fc%23d?v=1&day=2027-03-01&tag=x%26y&tag=%E8%AE%A2",
      headers: { "idempotency-key": "key-1", "content-type": "application/json" },
      body: `{"text":"it's"}`,
    },
  ]);
});

test("secrets come from the environment, and stay out of the failure", async () => {
  const { url, received } = await recordingServer((response, { headers }) =>
    response.writeHead(401).end(`${headers["x-key"]} and ${headers.authorization} refused`),
  );
  vi.stubEnv("API_URL", `${url.replace("//", "//etl:p%40ssword@")}/v1/`);
  vi.stubEnv("API_KEY", "key-of-the-api");
  const settings = { urlEnv: "API_URL", url: "/orders", secretHeaders: { "X-Key": "API_KEY" }, form: { a: "b c" } };
  const { error } = await request(settings);
  expect(error.message).toBe("POST $API_URL/orders answered 401 [redacted] and Basic [redacted] refused");
  expect(received).toMatchObject([
    { url: "/v1/orders", body: "a=b+c", headers: { authorization: `Basic ${btoa("etl:p@ssword")}` } },
  ]);
});

test("a redirect is followed, but not with a secret header or a body", async () => {
  const target = await answering(200, "moved", {});
  const { url } = await answering(302, "", { location: target.url });
  vi.stubEnv("API_KEY", "key-of-the-api");
  expect((await request({ url, secretHeaders: { "X-Key": "API_KEY" } })).error.message).toContain("answered 302");
  expect((await request({ url, json: {} })).error.message).toContain("answered 302");
  expect(target.received).toEqual([]);
  expect((await request({ url })).output).toEqual({ status: 200, body: "moved" });
});

test("a status can be accepted", async () => {
  const { url } = await answering(404, "");
  expect((await request({ url, accept: [404] })).output).toEqual({ status: 404, body: null });
});

test.each([
  [{ path: { id: ".." } }, "path.id is missing, empty"],
  [{ path: {} }, "path.id is missing"],
  [{ path: { id: 1 }, headers: { "X-Note": "a\r\nX-Other: b" } }, "holds a line break"],
])("a value that cannot stay text is refused (%#)", async (settings, words) => {
  const { url, received } = await answering(200, "");
  expect((await request({ url: `${url}/{id}`, ...settings })).error.message).toContain(words);
  expect(received).toEqual([]);
});

test("an endless answer is refused", async () => {
  const { url } = await recordingServer((response) => {
    const more = () => response.write(Buffer.alloc(1 << 20, "x"));
    response.on("drain", more);
    more();
  });
  expect((await request({ url })).error.message).toContain("larger than 16 MiB");
});

test("a timeout ends the request", async () => {
  const { url } = await recordingServer(() => {});
  const { error, logged } = await request({ url }, { timeLeftMs: 200 });
  expect([error.timedOut, logged]).toEqual([true, error.message]);
});

test("a number that would be rounded arrives as text", async () => {
  const { url } = await answering(200, '{"id":9007199254740993,"n":12,"sum":1234567890123456.789,"rate":1.10}');
  expect((await request({ url })).output.body).toEqual({
    id: "9007199254740993",
    n: 12,
    sum: "1234567890123456.789",
    rate: 1.1,
  });
});

test.each([
  ["text/plain; charset=ISO-8859-1", [0x5a, 0x6f, 0xeb, 0x80], {}, "Zoë€"],
  ['application/json; Charset="gbk"', [0x22, 0xb6, 0xa9, 0x22], {}, "订"],
  ["text/csv; charset=utf-8", [0xeb], { encoding: "windows-1252" }, "ë"],
  ["text/csv", [0x5a, 0xeb], {}, undefined],
  ["text/csv; charset=klingon", [0x5a], {}, undefined],
])("an answer of type %s is decoded, or refused (%#)", async (type, bytes, settings, body) => {
  const { url } = await answering(200, Buffer.from(bytes), { "content-type": type });
  const { output, error } = await request({ url, ...settings });
  expect(output?.body).toBe(body);
  if (!body) expect(error.message).toContain("cannot be read as");
});

test.each([
  ["/welcome?next=/orders", "text/html", {}, "failed"],
  ["/users/sign_in", "text/plain", {}, "failed"],
  ["/login", "text/html", { Accept: "text/html" }, "failed"],
  ["/orders/", "text/html", {}, "succeeded"],
  ["/reports/today", "text/html", { Accept: "text/html" }, "succeeded"],
  ["/files/orders.csv", "text/csv", {}, "succeeded"],
])("a redirect to %s, of type %s, with %j has %s", async (location, type, headers, status) => {
  const { url } = await recordingServer((response, { url }) =>
    url === "/orders"
      ? response.writeHead(302, { location }).end()
      : response.writeHead(200, { "content-type": type }).end("x"),
  );
  const attempt = await request({ url: `${url}/orders`, headers });
  expect(attempt.status).toBe(status);
  if (status === "failed") expect(attempt.error.message).toContain("looks like a login page");
});

test.each([
  [{ link: '</?page=9>; rel="last", </?page=2>; title="a, <b>"; rel="next"' }, {}],
  [{ link: "<?page=2>; rel=next" }, {}],
  [{}, { next: "/?page=2" }],
  [
    {},
    {
      links: [
        { rel: "self", href: "/" },
        { rel: "next", href: "/?page=2" },
      ],
    },
  ],
  [{}, { _links: { next: { href: "/?page=2" } } }],
  [{}, { "@odata.nextLink": "?page=2" }],
])("page one (%j, %j) is no answer, unless pages says what to do", async (headers, first) => {
  const { url } = await recordingServer((response, { url }) =>
    url === "/?page=2"
      ? response.writeHead(200, { "content-type": "application/json" }).end('{"next":null}')
      : response.writeHead(200, { "content-type": "application/json", ...headers }).end(JSON.stringify(first)),
  );
  expect(await request({ url })).toMatchObject({
    retry: false,
    error: { message: expect.stringContaining("one page") },
  });
  expect((await request({ url, pages: "first" })).output.body).toEqual(first);
  expect((await request({ url, pages: "all" })).output.body).toEqual([first, { next: null }]);
});

test.each([
  [{ has_more: true }, "no link to it"],
  [{ next: "/" }, "links back"],
])("pages that cannot be followed are refused: %j", async (body, words) => {
  const { url } = await answering(200, JSON.stringify(body));
  expect((await request({ url, pages: "all" })).error.message).toContain(words);
});

test("a link to another server is not followed, and a field that is only named next is data", async () => {
  const other = await answering(200, "{}");
  const linking = await answering(200, JSON.stringify({ next: other.url }));
  expect((await request({ url: linking.url, pages: "all" })).error.message).toContain("another server");
  expect(other.received).toEqual([]);
  const { url } = await answering(200, '{"next":"2027-03-02","has_more":false}');
  expect((await request({ url })).status).toBe("succeeded");
});

test.each([
  [400, {}, false],
  [401, {}, false],
  [404, {}, false],
  [501, {}, false],
  [410, {}, undefined],
  [429, {}, undefined],
  [503, { "retry-after": "soon" }, undefined],
  [429, { "retry-after": "120" }, { afterMs: 120_000 }],
  [403, { "retry-after": "1" }, { afterMs: 1000 }],
  [503, { "retry-after": "Mon, 01 Mar 2027 00:01:00 GMT", date: "Mon, 01 Mar 2027 00:00:00 GMT" }, { afterMs: 60_000 }],
])("status %i with %j advises %j", async (status, headers, retry) => {
  const { url } = await answering(status, "", headers);
  const attempt = await request({ url, retryOn: [410] });
  expect([attempt.status, attempt.retry]).toEqual(["failed", retry]);
});

test.each([
  [{}, true],
  [{ method: "PUT", json: {} }, true],
  [{ json: {} }, false],
  [{ method: "PATCH" }, false],
  [{ json: {}, idempotent: true }, true],
])("whether a request with %j is repeated after a lost worker: %s", (settings, idempotent) => {
  const declared = task("t", { nodes: (node) => node.http("h", { urlEnv: "API_URL", ...settings }) });
  expect(compile([declared]).manifest.tasks[0].nodes[0].idempotent).toBe(idempotent);
});

test.each([
  [{ next_page: 2 }, { next_page: null }],
  [{ next_offset: "[17]" }, {}],
  [{ paging: { next: { after: "17" } } }, { paging: {} }],
  [{ page_context: { has_more_page: true } }, { page_context: { has_more_page: false } }],
  [{ has_more: "true" }, { has_more: "false" }],
  [{ isLast: false }, { isLast: true }],
  [{ totalPages: 2, last: false }, { last: false }],
  [
    { page: 1, total_pages: 2 },
    { page: 2, total_pages: 2 },
  ],
  [{ pagination: { page: 1, pageCount: 3 } }, { pagination: { page: 1, pageCount: 0 } }],
  [{ meta: { current_page: "1", last_page: "2" } }, { meta: { current_page: "2", last_page: "2" } }],
  [
    { startAt: 0, maxResults: 50, total: 51 },
    { startAt: 0, maxResults: 50, total: 50 },
  ],
  [
    { offset: 0, limit: 50, total_count: 51 },
    { offset: 50, limit: 50, total_count: 51 },
  ],
  [
    { data: { shop: { orders: { pageInfo: { hasNextPage: true } } } } },
    { data: { orders: { pageInfo: { hasNextPage: false } } } },
  ],
])("%j has a next page, and %j has none", async (more, last) => {
  const [first, second] = [await answering(200, JSON.stringify(more)), await answering(200, JSON.stringify(last))];
  expect((await request({ url: first.url })).error?.message).toContain("one page");
  expect((await request({ url: second.url })).output.body).toEqual(last);
});

test.each([
  [{ "content-range": "0-999/3573" }, { "content-range": "0-24/25" }],
  [{ "x-next-page": "2" }, { "x-next-page": "" }],
])("the headers %j say that there is a next page, and %j do not", async (more, last) => {
  expect((await request({ url: (await answering(200, "[]", more)).url })).error?.message).toContain("one page");
  expect((await request({ url: (await answering(200, "[]", last)).url })).status).toBe("succeeded");
});

test.each([
  ['{"data":null,"errors":[{"message":"denied"}]}', "denied"],
  ['{"data":{"invoices":null},"errors":[{"message":"timeout"}]}', "timeout"],
  ['{"ok":false,"error":"invalid_auth"}', "invalid_auth"],
  ['{"success":false,"error":{"code":104}}', "104"],
])("a 200 with %s fails, unless accept names it", async (body, cause) => {
  const { url } = await answering(200, body);
  expect((await request({ url })).error.message).toMatch(new RegExp(`reports a failure.*${cause}`));
  expect((await request({ url, accept: [200] })).output.body).toEqual(JSON.parse(body));
});

test.each([
  ['{"data":[1],"errors":[]}', "succeeded"],
  ['{"job":7,"errors":["row 3"]}', "succeeded"],
  ['{"page":1,"pages":300,"title":"A book"}', "succeeded"],
  ['[{"page":5,"pages":5,"per_page":50},[1]]', "succeeded"],
  ['[{"page":1,"pages":5,"per_page":50},[1]]', "failed"],
  ['{"payments":[1],"cursor":"abc"}', "failed"],
  ['{"entries":[1],"cursor":"abc","has_more":false}', "succeeded"],
  ['{"theme":"dark","cursor":"pointer"}', "succeeded"],
  ['{"transactions":[1],"total_transactions":2}', "failed"],
  ['{"transactions":[1,2],"total_transactions":2}', "succeeded"],
  ['{"added":[1],"next_cursor":"abc","has_more":false}', "succeeded"],
  ['{"QueryResponse":{"Invoice":[],"startPosition":1,"maxResults":100}}', "failed"],
  ['{"QueryResponse":{"Invoice":[],"startPosition":1,"maxResults":20,"totalCount":21}}', "failed"],
  ['{"QueryResponse":{"Invoice":[],"startPosition":1,"maxResults":99,"totalCount":99}}', "succeeded"],
  ['{"QueryResponse":{"totalCount":500}}', "succeeded"],
  ['{"payments":[1],"meta":{"cursors":{"after":null}}}', "succeeded"],
  ['{"payments":[1],"meta":{"cursors":{"after":"PM1"}}}', "failed"],
])("a request that is answered with %s has %s", async (body, status) => {
  const { url } = await answering(200, body);
  expect((await request({ url })).status).toBe(status);
});

test("a page of QuickBooks is full at the size that its query asks for", async () => {
  const { url } = await answering(200, '{"QueryResponse":{"startPosition":1,"maxResults":200}}');
  const asking = (size) => request({ url, query: { query: `select * from Invoice MAXRESULTS ${size}` } });
  expect((await asking(200)).error.message).toContain("one page");
  expect((await asking(1000)).status).toBe("succeeded");
});

test.each([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["deflate", deflateRawSync],
  ["br", brotliCompressSync],
  ["deflate, GZIP", (text) => gzipSync(deflateSync(text))],
])("an answer in %s arrives whole or fails", async (coding, pack) => {
  const text = Array.from({ length: 2000 }, (_, index) => `${index},1\n`).join("");
  const bytes = pack(text);
  const fetched = async (body) => request({ url: (await answering(200, body, { "Content-Encoding": coding })).url });
  expect((await fetched(bytes)).output.body).toBe(text);
  for (const length of [bytes.length >> 1, bytes.length - 1])
    expect((await fetched(bytes.subarray(0, length))).error.message).toContain("cut short");
});

test("the limit of size holds for an answer once it is unpacked", async () => {
  const { url } = await answering(200, gzipSync(Buffer.alloc(17 * 1024 * 1024)), { "content-encoding": "gzip" });
  expect((await request({ url })).error.message).toMatch(/16 Mi?B/);
});

test("UTF-8 that is labelled Latin-1 is not garbled", async () => {
  const headers = { "content-type": "text/plain; charset=ISO-8859-1" };
  const { url } = await answering(200, Buffer.from("Müller"), headers);
  expect((await request({ url })).error.message).toContain("its bytes are UTF-8");
  expect((await request({ url, encoding: "utf-8" })).output.body).toBe("Müller");
  for (const text of ["Müller", "Miller"]) {
    const latin = await answering(200, Buffer.from(text, "latin1"), headers);
    expect((await request({ url: latin.url })).output.body).toBe(text);
  }
});
