import { afterEach, expect, test, vi } from "vitest";
import { z } from "zod";
import { recordingServer } from "../../test/support/http-server.ts";
import { attemptNode } from "../../test/support/node-attempt.ts";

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
