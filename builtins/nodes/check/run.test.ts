import { expect, test } from "vitest";
import { compile } from "../../../definitions/compile/compile.ts";
import { connection, task } from "../../../index.ts";
import { runTask } from "../../../testing.ts";

const checked = (options) =>
  task("t", {
    nodes(node) {
      node("publish", { after: { check: node.check("check", options) }, run: ({ input }) => input.check });
    },
  });
const runCheck = (options, recent = []) =>
  runTask(checked(options), { period: "2027-03-01", recentValues: { check: recent } });

test("a check blocks what follows it, or only warns, and keeps its value and 20 rows", async () => {
  const run = () => ({ value: 30, rows: Array.from({ length: 30 }, (_, id) => ({ id: BigInt(id) })) });
  const summary = "The value is 30, which is above the maximum of 5.";
  const blocked = await runCheck({ run, max: 5 });
  expect(blocked).toMatchObject({
    reason: `Node "check" failed: ${summary}`,
    nodes: { publish: { status: "skipped" } },
  });
  expect(blocked.checks.check.rows).toEqual(Array.from({ length: 20 }, (_, id) => ({ id })));
  expect(await runCheck({ run, max: 5, onFail: "warn" })).toMatchObject({
    status: "succeeded",
    outputs: { publish: { status: "warned", value: 30 } },
    checks: { check: { summary } },
  });
});

test.for([
  [true, {}, [], "passed"],
  [false, {}, [], "failed"],
  [5, { min: 5, max: 5 }, [], "passed"],
  [-1, { min: 0 }, [], "failed"],
  [{ passed: true, value: 9 }, { max: 5 }, [], "failed"],
  [{ passed: false, value: 1 }, { max: 5 }, [], "failed"],
  [129, { nearRecent: { tolerance: 0.29 } }, [100, 9000, 99], "passed"],
  [70, { nearRecent: { tolerance: 0.29 } }, [100, 9000, 99], "failed"],
  [-95, { nearRecent: { tolerance: 0.1, periods: 2 } }, [-90, -110, 0, 0, 0], "passed"],
  [0, { nearRecent: { tolerance: 0.1 } }, [100, 100], "unjudged"],
  [0, { nearRecent: { tolerance: 0.1 }, min: 1 }, [], "failed"],
])("%j against %j after %j has %s", async ([finding, limits, recent, status]) => {
  expect((await runCheck({ run: () => finding, ...limits }, recent)).checks.check.status).toBe(status);
});

test.for([
  [undefined, {}],
  [Number.NaN, { max: 1 }],
  [0, {}],
  [[], {}],
  [{ pased: false }, {}],
  [true, { max: 1 }],
])("a function that returns %j with %j fails even a check that warns", async ([finding, limits]) => {
  const { reason } = await runCheck({ run: () => finding, onFail: "warn", ...limits });
  expect(reason).toContain("The check's function returned");
});

const dw = connection("dw", { kind: "postgres", urlFrom: "DW_URL" });

test.for([
  [{}, "give it a test"],
  [{ connection: dw, table: "t", notEmpty: true, unique: "id" }, "A check is one test"],
  [{ connection: dw, table: "t", rowCount: true }, "could never fail"],
  [{ connection: dw, unique: "id" }, "unique needs a table"],
  [{ badRows: "select 1" }, "needs a connection"],
  [{ connection: dw, badRows: "select 1", where: "a" }, "where does not go with badRows"],
  [{ connection: dw, badRows: "select :day" }, ":day has no value"],
  [{ connection: dw, measure: "select 1", min: 2, max: 1 }, "min 2 is above max 1"],
  [{ connection: dw, measure: "select 1", nearRecent: { tolerance: 20 } }, "write 0.2 for 20%"],
])("check refuses mistake %#", ([options, fault]) => {
  expect(() => compile([checked(options)])).toThrow(fault);
});
