// Temporal behind a proxy on loopback that demands what a cluster or Temporal Cloud would.
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { connect, createSecureServer } from "node:http2";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { event, task } from "../index.ts";
import { temporalSettings } from "../temporal/connection.ts";
import { Temporal } from "../temporal/temporal.ts";
import { issueCertificates } from "./support/certificates.ts";
import { startEngine } from "./support/engine.ts";
import { temporalAddress } from "./support/servers.ts";

const NAME = "temporal.test";
const folder = mkdtempSync(join(tmpdir(), "tidegate-tls-"));
const path = (file) => join(folder, file);
const text = (file) => readFileSync(path(file), "utf8");

beforeAll(() => issueCertificates(folder, NAME));
afterAll(() => rmSync(folder, { recursive: true }));

async function startProxy({ mutual = false, apiKey = "" }) {
  const upstream = connect(`http://${temporalAddress()}`);
  const calls = [];
  const server = createSecureServer({
    ...{ key: text("server.key"), cert: text("server.pem"), ca: text("ca.pem") },
    ...{ requestCert: mutual, rejectUnauthorized: mutual },
  });
  server.on("stream", (stream, headers) => {
    stream.on("error", () => {});
    if (apiKey && headers.authorization !== `Bearer ${apiKey}`) {
      const refusal = { "content-type": "application/grpc", "grpc-status": 16, "grpc-message": "Wrong key" };
      return stream.respond(refusal, { endStream: true });
    }
    calls.push({ method: headers[":path"].split("/").at(-1), namespace: headers["temporal-namespace"] });
    const forwarded = upstream.request({ ...headers, ":scheme": "http" }).on("error", () => stream.destroy());
    let trailers = {};
    forwarded.on("trailers", (given) => {
      trailers = given;
    });
    forwarded.on("response", (response) => {
      if (stream.destroyed) return;
      if ("grpc-status" in response) return stream.respond(response, { endStream: true });
      stream.respond(response, { waitForTrailers: true });
      forwarded.pipe(stream.on("wantTrailers", () => stream.sendTrailers(trailers)));
    });
    stream.on("close", () => forwarded.close(8)).pipe(forwarded);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    upstream.destroy();
  });
  const env = {
    TEMPORAL_ADDRESS: `127.0.0.1:${server.address().port}`,
    TEMPORAL_TLS_SERVER_NAME: NAME,
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: path("ca.pem"),
  };
  return { env, calls };
}

const clientPair = () => ({
  TEMPORAL_TLS_CLIENT_CERT_PATH: path("client.pem"),
  TEMPORAL_TLS_CLIENT_KEY_DATA: text("client.key"),
});

test.each([
  ["mTLS", { mutual: true }, clientPair],
  ["TLS and an API key", { apiKey: "secret" }, () => ({ TEMPORAL_API_KEY: "secret" })],
])("the client and the worker both work through %s", async (_, demands, credentials) => {
  const { env, calls } = await startProxy(demands);
  const go = event("go", { cycle: "day" });
  const engine = await startEngine([task("a", { after: [go], run: () => 1 })], {
    temporal: temporalSettings({ ...env, ...credentials() }),
  });
  await engine.send("go", "2027-03-01");
  await engine.reaches("a", ["succeeded"]);
  // Temporal Cloud routes a call with an API key by this header.
  expect(calls).toContainEqual({ method: "SignalWithStartWorkflowExecution", namespace: "default" });
  expect(calls).toContainEqual({ method: "PollWorkflowTaskQueue", namespace: "default" });
});

test.each([
  ["no client certificate", { mutual: true }, () => ({}), /cannot be reached/],
  ["another authority", {}, () => ({ TEMPORAL_TLS_SERVER_CA_CERT_PATH: path("stranger.pem") }), /certificate/],
  ["another server name", {}, () => ({ TEMPORAL_TLS_SERVER_NAME: "other.test" }), /altnames/],
  ["a wrong API key", { apiKey: "secret" }, () => ({ TEMPORAL_API_KEY: "guess" }), /Wrong key/],
])("with %s it does not connect, and says why", async (_, demands, changes, cause) => {
  const { env, calls } = await startProxy(demands);
  const temporal = new Temporal(temporalSettings({ ...env, ...changes() }));
  await expect(temporal.ensureReachable().finally(() => temporal.close())).rejects.toThrow(cause);
  expect(calls).toEqual([]);
});

test("half a key pair, and a file that is not there, are refused by name", () => {
  expect(() => temporalSettings({ TEMPORAL_TLS_CLIENT_CERT_PATH: path("client.pem") })).toThrow(/needs its key/);
  expect(() => temporalSettings({ TEMPORAL_TLS_SERVER_CA_CERT_PATH: path("none") })).toThrow(
    /CA_CERT_PATH cannot be read/,
  );
});
