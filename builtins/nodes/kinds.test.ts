import { expect, test } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { channel, event, schedule, task } from "../../index.ts";
import { faultsOf } from "../../test/support/node-attempt.ts";

const withNode = (kind, options) => task("t", { nodes: (node) => void node[kind]("n", options) });
const on = schedule("often", { every: "minute" });
const check = () => true;

test.each([
  ["shell", {}, "give either script or file"],
  ["shell", { script: () => "ls" }, "pass values to it through args or env"],
  ["python", { file: "missing.py" }, 'cannot read "missing.py"'],
  ["shell", { script: "ls", arg: [] }, 'Did you mean "args"?'],
  ["http", { url: "https://{host}/a", path: {} }, "a fixed host"],
  ["http", { url: "https://example.test/{id}" }, "Give its value in path"],
  ["http", { url: "https://a:b@example.test" }, "holds a password"],
  ["http", { url: "https://example.test", headers: { Authorization: "x" } }, "Use bearerEnv"],
  ["http", { url: "https://example.test", method: "GET", json: {} }, "GET cannot have a body"],
  ["forEach", { items: [], concurrency: 101, run: check }, "over the limit of 100"],
  ["while", { condition: check, run: check }, "initial is missing"],
  ["invoke", { task: "other" }, "is not a task"],
  ["notify", { channel: "ops", title: "a" }, "is not a channel"],
])("a faulty %s node is refused (%#)", (kind, options, words) => {
  expect(faultsOf(withNode(kind, options))).toContain(words);
});

test.each([
  [channel("c", { kind: "slak", urlEnv: "A" }), 'Did you mean "slack"?'],
  [channel("c", { kind: "slack", urlEnv: "https://example.test/hook" }), "not the name of an environment variable"],
  [channel("c", { kind: "wecom", urlEnv: "A", secretEnv: "B" }), '"secretEnv" is not an option'],
  [channel("c", { kind: "email", urlEnv: "A", from: "a@b.test", to: "a@b.test, c@b.test" }), "is not one address"],
  [event("e", { cycle: "minute", poll: { on, check, lookBack: "2d" } }), "limit of 2000 periods"],
  [event("e", { poll: { check } }), "poll.on is missing"],
  [event("e".repeat(56), { poll: { on, check } }), "at most 55 characters"],
])("a faulty channel or poll is refused (%#)", (declaration, words) => {
  expect(faultsOf(declaration)).toContain(words);
});

test("a script's source shows what it is given", () => {
  const { manifest } = compile([withNode("shell", { script: "\n    ls \\\n      -l\n  ", secrets: { A: "B" } })]);
  expect(manifest.tasks[0].nodes[0]).toMatchObject({ kind: "shell", source: '# secrets: {"A":"B"}\nls \\\n  -l' });
});
