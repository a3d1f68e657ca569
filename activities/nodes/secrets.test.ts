import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { scratchFolder, writeFiles } from "../../definitions/load/scratch-folder.fixture.ts";
import { channel, connection, event, fileArrived, pagedApi, schedule, secretFiles, task } from "../../index.ts";
import { s3 } from "../../subpaths/s3.ts";
import { recordingServer } from "../../test/support/http-server.ts";
import { jobOf } from "../../test/support/node-attempt.ts";
import { ProjectProcesses } from "../processes/project-processes.ts";
import { memoryServices } from "./memory-services.ts";
import { findMissingVariables, missingInWords } from "./missing-variables.ts";
import { inThisProcess } from "./project-code.ts";
import { useSecrets } from "./secrets.ts";

afterEach(() => {
  useSecrets(undefined);
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

async function attempt(code, name, changes = {}) {
  const services = memoryServices();
  const [node] = code.manifest.tasks.find((each) => each.name === name).nodes;
  const outcome = await code.runNode(name, node, jobOf(name, node.name, changes), services);
  return { ...outcome, result: outcome.output ?? outcome.error?.message, log: services.logs.map((l) => l.message) };
}

const reader = (name) => task(name.toLowerCase(), { run: ({ secret }) => secret(name) });
const withProvider = (secrets, ...tasks) => inThisProcess(compile(tasks, { config: { secrets } }));

test("the provider comes before the environment, and is asked again when its answer is old or a node is retried", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  vi.stubEnv("SHOP", "from-the-environment");
  vi.stubEnv("CRM", "only-in-the-environment");
  let calls = 0;
  const code = withProvider(async () => ({ SHOP: `shop-key-${++calls}` }), ...["SHOP", "CRM", "NONE"].map(reader));
  expect((await attempt(code, "shop")).result).toBe("shop-key-1");
  expect((await attempt(code, "crm")).result).toBe("only-in-the-environment");
  expect((await attempt(code, "none")).result).toContain("Neither the secrets provider nor");
  expect((await attempt(code, "shop")).result).toBe("shop-key-1");
  vi.advanceTimersByTime(30_001);
  expect(await attempt(code, "shop")).toMatchObject({ result: "shop-key-2", secrets: ["shop-key-2"] });
  expect((await attempt(code, "shop", { attempt: 2 })).result).toBe("shop-key-3");
});

test("a node that is running sees a rotated value", async () => {
  let value = "before-rotation";
  const long = task("long", {
    async run({ secret }) {
      const first = secret("SHOP");
      value = "after-rotation";
      await vi.waitUntil(() => secret("SHOP") !== first, { timeout: 20_000 });
      return secret("SHOP");
    },
  });
  const code = inThisProcess(compile([long], { config: { secrets: () => ({ SHOP: value }), secretsMaxAge: "0s" } }));
  expect((await attempt(code, "long")).result).toBe("after-rotation");
});

test("a failing provider fails only what needs it, and its last answer is kept", async () => {
  vi.stubEnv("SHOP", "from-the-environment");
  const provider = vi.fn().mockRejectedValue(new Error("sealed"));
  const code = withProvider(provider, reader("SHOP"), task("plain", { run: () => 1 }));
  expect((await attempt(code, "shop")).result).toContain("SHOP cannot be read. The secrets provider failed: sealed.");
  expect((await attempt(code, "plain")).result).toBe(1);
  provider.mockResolvedValueOnce({ SHOP: "last-good-value" }).mockResolvedValueOnce({ SHOP: 5 });
  await attempt(code, "shop", { attempt: 2 });
  expect(await attempt(code, "shop", { attempt: 2 })).toMatchObject({
    result: "last-good-value",
    log: ["The secrets provider failed: its value for SHOP is not text."],
  });
});

test("a provider that never answers is given up", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const provider = vi.fn(() => new Promise(() => {}));
  const ended = attempt(withProvider(provider, reader("SHOP")), "shop");
  await vi.advanceTimersByTimeAsync(10_000);
  expect((await ended).result).toContain("no answer within 10s");
});

test("secretFiles reads a folder as Kubernetes lays it out", async () => {
  const folder = scratchFolder({ "..data/SHOP": "\uFEFFkey \r\n", PEM: "a\nb\n", STORE: "\0\x01" });
  symlinkSync("..data/SHOP", join(folder, "SHOP"));
  mkdirSync(join(folder, "kubernetes.io"));
  expect(await secretFiles(folder)({})).toEqual({ SHOP: "key ", PEM: "a\nb" });
  expect(() => secretFiles("secrets")).toThrow("absolute path");
});

test("Tidegate's own credentials cannot be named, but a script may have a variable of such a name", async () => {
  vi.stubEnv("TIDEGATE_TOKEN", "the-admin-token");
  expect((await attempt(withProvider(undefined, reader("TIDEGATE_TOKEN")), "tidegate_token")).result).toContain("own");
  const script = (options) => task("t", { nodes: (node) => node.shell("run", { script: "true", ...options }) });
  const own = connection("own", { kind: "postgres", urlFrom: "DATABASE_URL" });
  for (const declaration of [
    script({ secrets: { URL: "DATABASE_URL" } }),
    script({ inheritEnv: ["TEMPORAL_API_KEY"] }),
    channel("ops", { kind: "slack", urlEnv: "TIDEGATE_TOKEN" }),
    task("t", { nodes: (node) => node.sql("run", { connection: own, script: "select 1" }) }),
  ]) {
    expect(() => compile([declaration])).toThrow("one of Tidegate's own credentials");
  }
  expect(() => compile([script({ secrets: { DATABASE_URL: "WAREHOUSE_URL" } })])).not.toThrow();
});

test("lists each missing variable with what names it", async () => {
  vi.stubEnv("IS_SET", "yes");
  const to = { connection: connection("dw", { kind: "postgres", urlFrom: "DW_URL" }), table: "t", mode: "append" };
  const rows = pagedApi({ url: "https://example.com", bearerEnv: "API_BEARER" });
  const script = { script: "true", secrets: { A: "GPU_KEY", B: "IS_SET" }, inheritEnv: ["MAY_BE_UNSET"] };
  const check = fileArrived({ path: () => "a.csv", storage: s3({ urlFrom: "INBOX_URL" }) });
  const missing = await findMissingVariables(
    compile([
      task("api", { nodes: (node) => node.sync("load", { from: { rows }, to }) }),
      task("lake", {
        nodes: (node) => node.sync("load", { from: { csv: "a.csv", storage: s3({ urlFrom: "LAKE_URL" }) }, to }),
      }),
      task("train", { resourceGroup: "gpu", nodes: (node) => node.shell("run", script) }),
      task("code", { run: ({ secret }) => secret("IN_CODE") }),
      event("landed", { cycle: "day", poll: { on: schedule("hourly", { every: "hour" }), check } }),
      channel("ops", { kind: "slack", urlEnv: "OPS_URL" }),
    ]),
  );
  const details = (groups) => missingInWords(missing, groups).map(({ detail }) => detail);
  expect(details([null])).toEqual([
    'API_BEARER is not set. It is named by task "api".',
    'DW_URL is not set. It is named by task "api", task "lake".',
    'INBOX_URL is not set. It is named by task "landed.poll".',
    'IN_CODE is not set. It is named by task "code".',
    'LAKE_URL is not set. It is named by task "lake".',
    'OPS_URL is not set. It is named by channel "ops".',
  ]);
  expect(details(["gpu"])).toEqual(['GPU_KEY is not set. It is named by task "train" (resource group "gpu").']);
});

test("in node processes, mounted files serve a script and a channel, rotate, and are redacted", async () => {
  vi.stubEnv("TIDEGATE_TOKEN", "the-admin-token");
  const slack = await recordingServer((response) => response.end("ok"));
  const mounted = scratchFolder({ SHOP: "first-value\n", OPS_URL: `${slack.url}/first\n` });
  const project = scratchFolder({
    "tidegate.config.ts": `import { config, secretFiles } from "tidegate";
      export default config({ secrets: secretFiles(${JSON.stringify(mounted)}), secretsMaxAge: "0s" });`,
    "definitions/a.ts": `import { channel, task } from "tidegate";
      const helper = (context) => context.secret("IN_HELPER");
      export default [channel("ops", { kind: "slack", urlEnv: "OPS_URL" }), task("helped", { run: (c) => helper(c) }),
        task("own", { run: () => process.env.TIDEGATE_TOKEN ?? "absent" }),
        task("script", { nodes: (node) => node.shell("run", { script: 'echo "$KEY" "\${#KEY}"', secrets: { KEY: "SHOP" } }) })];`,
  });
  const code = await ProjectProcesses.open(project, () => {}, { cores: 1, processes: 1 });
  onTestFinished(() => code.close());
  expect(code.missing.needs).toMatchObject([{ name: "IN_HELPER", isInCode: true }]);
  expect((await attempt(code, "own")).result).toBe("absent");
  expect((await attempt(code, "script")).log).toContain("[redacted] 11");
  writeFiles(mounted, { SHOP: "the-second-value\n", OPS_URL: `${slack.url}/second` });
  expect((await attempt(code, "script")).log).toContain("[redacted] 16");
  await code.deliver(code.manifest.channels[0], { kind: "message", title: "Hello", text: "", task: "own" });
  expect(slack.received.map(({ url }) => url)).toEqual(["/second"]);
});
