import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { memoryServices } from "../../../activities/nodes/memory-services.ts";
import { task } from "../../../index.ts";
import { attemptNode, attemptTask } from "../../../test/support/node-attempt.ts";

const POLL_OPTIONS = { timeout: 50_000 };
let cwd: string;

beforeEach(() => {
  cwd = mkdtempSync(join(tmpdir(), "tidegate-script-"));
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(cwd, { recursive: true });
});

const shell = (settings, options?) => attemptNode((node) => node.shell("s", { cwd, ...settings }), options);

function isAlive(pid) {
  const { stdout, error } = spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" });
  if (error) throw error;
  return /^\s*[^Z\s]/.test(stdout);
}

describe("values", () => {
  test.each(["it's; touch marker", '$(touch marker) `touch marker` "a"\n*', "--help", ""])(
    "%j reaches a shell node as text",
    async (text) => {
      const declared = task("t", {
        params: z.object({ text: z.string() }),
        nodes(node) {
          node.shell("s", {
            script: `printf '%s|%s' "$1" "$TEXT" > seen`,
            args: ({ params }) => [params.text],
            env: ({ params }) => ({ TEXT: params.text }),
            cwd,
          });
        },
      });
      await attemptTask(declared, { params: { text } });
      expect(readFileSync(join(cwd, "seen"), "utf8")).toBe(`${text}|${text}`);
      expect(readdirSync(cwd)).toEqual(["seen"]);
    },
  );

  test("indented Python gets its arguments, and returns an output", async () => {
    const script = `
      import json, os, sys
      with open(os.environ["TIDEGATE_OUTPUT"], "w") as output:
          json.dump(sys.argv[1:] + [os.environ["TIDEGATE_PERIOD"]], output)
    `;
    const { output } = await attemptNode((node) =>
      node.python("p", { script, args: ({ period }) => ["订单", 2n ** 63n, { a: [1] }, period.start] }),
    );
    expect(output).toEqual(["订单", "9223372036854775808", '{"a":[1]}', "2027-03-01T00:00:00.000Z", "2027-03-01"]);
  });

  test("a script inherits no credentials, and the secrets that it is given are redacted", async () => {
    for (const name of ["DATABASE_URL", "TIDEGATE_TOKEN", "TEMPORAL_API_KEY", "CRM_URL"]) vi.stubEnv(name, "withheld");
    vi.stubEnv("DW_PASSWORD", "correct horse");
    vi.stubEnv("REGION", "eu");
    const { logged } = await shell({ script: "env", secrets: { PGPASSWORD: "DW_PASSWORD" }, inheritEnv: ["REGION"] });
    expect(logged.split("\n")).toEqual(expect.arrayContaining(["PGPASSWORD=[redacted]", "REGION=eu"]));
    expect(logged).not.toMatch(/withheld|DW_PASSWORD/);
  });
});

test("output is logged by line, and an endless line is cut", async () => {
  const script = `printf 'a\\r\\n\\033[31mb\\033[0m\\0\\n'; head -c 20000000 /dev/zero | tr '\\0' x; printf '\\nlast'`;
  const { logged } = await shell({ script });
  expect(logged).toBe(`a\nb\ufffd\n${"x".repeat(16_384)}… [cut]\nlast`);
});

test.each([
  [{ script: "echo fine; echo 'no such table' >&2; exit 3" }, "The script exited with code 3: no such table"],
  [{ script: "false | cat; true" }, "The script exited with code 1."],
  [{ script: "kill -9 $$" }, "The script was killed by SIGKILL."],
  [{ script: "true", interpreter: "no-such-shell" }, /code 127: .*no-such-shell.*not found/],
  [{ script: "true", cwd: "no-such-folder" }, "no-such-folder does not exist"],
  [{ script: "true", args: () => ["x".repeat(3_000_000)] }, "more than the system lets"],
  [{ script: "true", args: () => ["a\0"] }, "args[0] holds a NUL"],
  [{ script: "true", args: () => [undefined] }, "args[0] is undefined"],
  [{ script: 'echo done > "$TIDEGATE_OUTPUT"' }, "is not JSON"],
  [{ script: 'echo 1 > "$TIDEGATE_OUTPUT"', output: z.string() }, /^output must be text/],
  [{ script: 'head -c 17000000 /dev/zero > "$TIDEGATE_OUTPUT"' }, "larger than 16 MiB"],
])("a failure says why (%#)", async (settings, words) => {
  expect((await shell(settings)).error.message).toMatch(words);
});

describe("nothing is left alive", () => {
  const STUBBORN = `bash -c 'trap "" TERM; echo $$ > pid; echo ready; while :; do sleep 1; done'`;
  const grandchild = () => readFileSync(join(cwd, "pid"), "utf8").trim();

  // `set -m` puts each job in a process group of its own.
  const layouts = process.platform === "linux" ? ["set +m", "set -m"] : ["set +m"];

  test.each(layouts)("on terminate, though a grandchild ignores SIGTERM (%s)", async (layout) => {
    const terminate = new AbortController();
    const log = (_level, line) => line === "ready" && terminate.abort();
    const script = `${layout}; trap 'touch asked; exit' TERM; (${STUBBORN}; true) & wait`;
    const { status } = await shell(
      { script },
      { services: memoryServices({ signal: terminate.signal, log }), graceMs: 500 },
    );
    expect([status, isAlive(grandchild()), existsSync(join(cwd, "asked"))]).toEqual(["stopped", false, true]);
  });

  test("on a timeout", async () => {
    const { error, logged } = await shell({ script: `${STUBBORN} & wait` }, { timeLeftMs: 2000, graceMs: 100 });
    expect([error.timedOut, isAlive(grandchild())]).toEqual([true, false]);
    expect(logged).not.toContain("may still be running");
  });

  test("when the script ends without waiting for its child", async () => {
    const { status } = await shell({ script: `${STUBBORN} & until [ -s pid ]; do sleep 0.05; done` }, { graceMs: 100 });
    expect([status, isAlive(grandchild())]).toEqual(["failed", false]);
  });

  test.each(layouts)("when the worker is killed (%s)", async (layout) => {
    const script = `${layout}; echo "$TIDEGATE_OUTPUT" > output-path; ${STUBBORN} & wait`;
    const worker = spawn(process.execPath, [
      ...["--import", "tsx", "--input-type=module", "--eval"],
      `import { attemptNode } from ${JSON.stringify(new URL("../../../test/support/node-attempt.ts", import.meta.url))};
       await attemptNode((node) => node.shell("s", ${JSON.stringify({ script, cwd })}));`,
    ]);
    try {
      await expect.poll(() => isAlive(grandchild()), POLL_OPTIONS).toBe(true);
    } finally {
      worker.kill("SIGKILL");
    }
    await once(worker, "exit");
    const scratch = dirname(readFileSync(join(cwd, "output-path"), "utf8"));
    await expect.poll(() => isAlive(grandchild()) || existsSync(scratch), POLL_OPTIONS).toBe(false);
  });
});

describe("an output", () => {
  const writing = (bytes) => {
    writeFileSync(join(cwd, "out"), bytes);
    return shell({ script: 'cp out "$TIDEGATE_OUTPUT"' });
  };

  test("keeps its numbers and text", async () => {
    const { output } = await writing('\uFEFF[9007199254740991, 0.10000000000000001, 1.50, 1e+18, -0.0, "Zoë"]\r\n');
    expect(output).toEqual([9007199254740991, 0.1, 1.5, 1e18, -0, "Zoë"]);
  });

  test.each([
    ['{"id": 9007199254740993}', "holds 9007199254740993, a number that cannot be kept exactly"],
    ["[10000000000000000]", "cannot be kept exactly"],
    ["12345678901234567.89", "cannot be kept exactly"],
    ["1e999", "cannot be kept exactly"],
    ["1e-999", "cannot be kept exactly"],
    [Buffer.from('"Zoë"', "latin1"), "is not UTF-8"],
  ])("that would change is refused (%#)", async (bytes, words) => {
    expect((await writing(bytes)).error.message).toContain(words);
  });

  test("that is a bare secret is not quoted, even in part", async () => {
    vi.stubEnv("LONG", "madeup0123456789abcdefghijklmnopqrstuvwxyz");
    const { error, logged } = await shell({ script: 'echo "$T" > "$TIDEGATE_OUTPUT"', secrets: { T: "LONG" } });
    expect(error.message).toContain("is not JSON: [redacted]");
    expect(logged).not.toContain("madeup");
  });
});

test.each([
  ["#!/bin/bash -e\nfalse\necho published", {}, "failed"],
  ["#! /bin/bash -e -u\necho $UNSET", {}, "failed"],
  ["#!/usr/bin/env -S bash -o 'pipefail'\nfalse | true", {}, "failed"],
  ["#!/usr/bin/env bash -e\nfalse\ntrue", { interpreter: "sh" }, "failed"],
  ["#!/no/such/shell\ntrue", {}, "failed"],
  ["#!/no/such/shell\ntrue", { interpreter: "bash" }, "succeeded"],
  ["#!/usr/bin/env python3\nimport sys\nsys.exit(sys.argv[1:] != ['a b'])", { args: ["a b"] }, "succeeded"],
  ["[[ -n $BASH ]]", {}, "succeeded"],
  ["false\necho published", {}, "failed"],
  ["false | cat", {}, "failed"],
  ["x=$(false; echo 0)", {}, "failed"],
  ["#!/bin/bash -e\nx=$(false; echo 0)", {}, "succeeded"],
  ["echo /data/$UNSET", { interpreter: "bash" }, "failed"],
  ["false\necho published", { interpreter: "sh" }, "failed"],
  ["true", { interpreter: "sh" }, "succeeded"],
  ["print(1)", { interpreter: "python3" }, "succeeded"],
])("the file %j with %j has %s", async (text, settings, status) => {
  writeFileSync(join(cwd, "load"), text);
  expect((await shell({ file: join(cwd, "load"), ...settings })).status).toBe(status);
});

test("a Python file gets the flags of its #! line, as Windows saves it too", async () => {
  writeFileSync(
    join(cwd, "load.py"),
    "\uFEFF#!/usr/bin/env -S python3 -W error\r\nimport warnings\r\nwarnings.warn('no')\r\n",
  );
  const { error } = await attemptNode((node) => node.python("p", { file: join(cwd, "load.py") }));
  expect(error.message).toContain("UserWarning: no");
});

test("a script fails if its background work is cut short, and not if it waits for it or stops it", async () => {
  expect((await shell({ script: "sleep 60 >/dev/null 2>&1 &" })).error.message).toContain("were still running");
  expect(await shell({ script: "sleep 0.01 & wait" })).toMatchObject({ status: "succeeded" });
  expect(await shell({ script: "sleep 60 >/dev/null 2>&1 & kill $!" })).toMatchObject({ status: "succeeded" });
});

test("a command that fails inside a substitution fails the script", async () => {
  expect((await shell({ script: "x=$(false; echo 0)" })).status).toBe("failed");
  expect((await shell({ script: "x=$(false || true; echo 0)" })).status).toBe("succeeded");
});

test("a bash that lacks inherit_errexit still runs scripts strictly", async () => {
  const interpreter = join(cwd, "bash");
  const oldBash = '#!/bin/sh\ncase "$*" in *inherit_errexit*) exit 2;; esac\nexec bash "$@"';
  writeFileSync(interpreter, oldBash, { mode: 0o755 });
  expect((await shell({ script: "true", interpreter })).status).toBe("succeeded");
  expect((await shell({ script: "false; true", interpreter })).status).toBe("failed");
});
