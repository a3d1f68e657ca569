import { expect, test } from "vitest";
import { attemptNode } from "../../../test/support/node-attempt.ts";
import { levelNamedIn } from "./log-level.ts";

const python = (...lines) =>
  attemptNode((node) => node.python("p", { script: lines.join("\n") }), { logLevel: "debug" });
const shell = (script) => attemptNode((node) => node.shell("s", { script }));

test.each([
  ["", ""],
  ["format='%(asctime)s - %(name)s - %(levelname)s - %(message)s'", ""],
  ["format='%(asctime)s %(levelname)-8s %(message)s'", "stream=sys.stdout"],
  ["format='[%(asctime)s] {%(filename)s:%(lineno)d} %(levelname)s - %(message)s'", ""],
  ["format='%(name)s [%(levelname)s] %(message)s'", ""],
  [`format='{"level": "%(levelname)s", "message": "%(message)s"}'`, ""],
])("Python's levels become the log's: %s %s", async (...options) => {
  const { services } = await python(
    "import logging, sys",
    `logging.basicConfig(${["level=10", ...options.filter(Boolean)]})`,
    "for level in (10, 20, 30, 40, 50): logging.log(level, 'no ERROR here')",
  );
  expect(services.logs.map(({ level }) => level)).toEqual(["debug", "info", "warn", "error", "error"]);
});

test.each(["Found no ERROR rows", "INFORMATION", "ERROR_COUNT=0", "7,DEBUG,x"])("%j names no level", (line) => {
  expect(levelNamedIn(line)).toBeUndefined();
});

test.each([
  [
    "an exception of several lines",
    ["raise ValueError('no table \"x\"\\nLINE 1: select\\n        ^\\n')"],
    'ValueError: no table "x" LINE 1: select (line 1)',
  ],
  [
    "an exception that clean-up logs after",
    ["import atexit, logging", "atexit.register(logging.warning, 'closing')", "{}['shop']"],
    "KeyError: 'shop' (line 3)",
  ],
  [
    "the last of a chain, at the script's own line",
    ["import json", "try: 1 / 0", "except Exception: json.loads('')"],
    "json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0) (line 3)",
  ],
  [
    "an exception that was logged",
    [
      "import logging, sys",
      "try: 1 / 0",
      "except Exception: logging.exception('oh'); logging.error('gave up'); sys.exit(1)",
    ],
    "ZeroDivisionError: division by zero (line 2). It then printed: ERROR:root:gave up",
  ],
  [
    "a logged error",
    ["import logging, sys", "logging.error('no file'); logging.warning('bye'); sys.exit(1)"],
    "ERROR:root:no file",
  ],
])("a failed Python script gives %s", async (_name, lines, words) => {
  expect((await python(...lines)).error.message).toBe(`The script exited with code 1: ${words}`);
});

test("a failed shell script gives the error of the program that it ran", async () => {
  const { error } = await shell(`"${process.execPath}" -e 'throw new TypeError("no shop")'`);
  expect(error.message).toBe("The script exited with code 1: TypeError: no shop");
});

test("what a shell script prints to standard output keeps its level", async () => {
  const { services } = await shell("echo 'DEBUG 3'");
  expect(services.logs).toMatchObject([{ level: "info" }]);
});
