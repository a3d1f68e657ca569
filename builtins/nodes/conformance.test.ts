import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, describe, test } from "vitest";
import { channel, task } from "../../index.ts";
import { nodeKindConformance } from "../../testing.ts";

const server = createServer(({ url, headers }, response) => {
  if (url !== "/hang") response.writeHead(url === "/ok" ? 200 : 400).end(headers.authorization ?? "fine");
});
await once(server.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${server.address().port}`;
const folder = mkdtempSync(join(tmpdir(), "tidegate-conformance-"));
writeFileSync(join(folder, "in.csv"), "id\n1\n2\n");
afterAll(() => {
  server.close().closeAllConnections();
  rmSync(folder, { recursive: true });
});

const env = { CONFORMANCE_TOKEN: "a-token-that-is-secret" };
const fail = () => {
  throw new Error("no such order");
};
const hang = ({ signal }) => sleep(60_000, undefined, { signal });
const leak = ({ secret }) => {
  throw new Error(secret("CONFORMANCE_TOKEN"));
};

/** For a kind that calls the user's function, which `optionsWith` puts in its place. */
const calling = (kind, optionsWith, code, output) => {
  const nodes = (run) => (node) => node[kind]("n", optionsWith(run));
  return {
    succeeds: { nodes: nodes(code), output },
    fails: { nodes: nodes(fail), message: "no such order" },
    hangs: { nodes: nodes(hang) },
    leaks: { nodes: nodes(leak), env },
  };
};
const script = (kind, scripts) => ({
  succeeds: { nodes: (node) => node[kind]("n", { script: scripts.succeeds }), output: 7 },
  fails: { nodes: (node) => node[kind]("n", { script: scripts.fails }), message: "code 3" },
  hangs: { nodes: (node) => node[kind]("n", { script: scripts.hangs }) },
  leaks: { nodes: (node) => node[kind]("n", { script: scripts.leaks, secrets: { TOKEN: "CONFORMANCE_TOKEN" } }), env },
});
const invoking = (run) => ({ task: task("child", { run }) });

// `sql` needs a database, and is run with the databases' own suite.
const EXAMPLES = {
  function: calling(
    "function",
    (run) => ({ run }),
    () => 7,
    7,
  ),
  check: calling(
    "check",
    (run) => ({ run }),
    () => true,
    { status: "passed", value: null },
  ),
  branch: calling(
    "branch",
    (choose) => ({ cases: ["a"], choose }),
    () => "a",
    "a",
  ),
  job: calling(
    "job",
    (submit) => ({ submit, check: ({ job }) => job, every: "1ms" }),
    () => 7,
    7,
  ),
  forEach: calling(
    "forEach",
    (run) => ({ items: [1, 2], run }),
    ({ item }) => item * 2,
    [2, 4],
  ),
  while: calling(
    "while",
    (run) => ({ initial: 0, condition: ({ state }) => state < 2, run }),
    ({ state }) => state + 1,
    2,
  ),
  notify: calling(
    "notify",
    (title) => ({ channel: channel("c", { kind: "slack", urlEnv: "A" }), title }),
    () => "Hello",
    undefined,
  ),
  invoke: calling("invoke", invoking, () => 7, { id: "1_2027-03-01_1", period: "2027-03-01", outputs: { run: 7 } }),
  sync: calling(
    "sync",
    (csv) => ({ from: { csv }, to: { jsonLines: join(folder, "out.jsonl"), mode: "replace" } }),
    () => join(folder, "in.csv"),
    { read: 2, written: 2, filtered: 0, dirty: 0 },
  ),
  join: {
    succeeds: { nodes: (node) => node.join("n", { after: { a: node("a", { run: () => 1 }) } }), output: undefined },
  },
  shell: script("shell", {
    succeeds: 'echo 7 > "$TIDEGATE_OUTPUT"',
    fails: "exit 3",
    hangs: "sleep 60",
    leaks: 'echo "$TOKEN"',
  }),
  python: script("python", {
    succeeds: 'import os; open(os.environ["TIDEGATE_OUTPUT"], "w").write("7")',
    fails: "raise SystemExit(3)",
    hangs: "import time; time.sleep(60)",
    leaks: 'import os; print(os.environ["TOKEN"])',
  }),
  http: {
    succeeds: { nodes: (node) => node.http("n", { url: `${url}/ok` }), output: { status: 200, body: "fine" } },
    fails: { nodes: (node) => node.http("n", { url: `${url}/bad` }), message: "400" },
    hangs: { nodes: (node) => node.http("n", { url: `${url}/hang` }) },
    leaks: { nodes: (node) => node.http("n", { url: `${url}/bad`, bearerEnv: "CONFORMANCE_TOKEN" }), env },
  },
};

describe.each(Object.entries(EXAMPLES))("%s", (_kind, examples) => {
  for (const { name, run } of nodeKindConformance(examples)) test(name, run);
});
