import { expect, test } from "vitest";
import { runChaos } from "./chaos/chaos.ts";
import { check } from "./chaos/check.ts";
import { FAULTS } from "./chaos/faults.ts";
import { checkWaits } from "./chaos/waits.ts";

test("the promise holds through one fault of every kind", { timeout: 600_000 }, async () => {
  const findings = await runChaos({ seed: 1, faults: Object.keys(FAULTS) });
  expect(findings, `see ${findings.folder}`).toMatchObject({ broken: [], missing: [] });
  expect(findings.runs).toBeGreaterThan(40);
  expect(findings.repeats).toBeGreaterThan(0);
});

test("the checker fails once a guard is cut out of the build", async () => {
  const { broken } = await runChaos({ seed: 1, faults: ["repeat events"], without: "receipts" });
  expect(broken).toContainEqual(expect.stringMatching(/^ship order-1 has a second run/));
});

const period = "2026-01-01T00";
const sent = ["sending", "accepted"].map((kind) => ({ kind, event: "left", subject: period }));
const start = (token, fields = {}) => ({
  ...{ kind: "start", task: "extract-a", period, run: "1", node: "slow", pid: 1, token, read: [] },
  ...fields,
});
const end = (token) => ({ kind: "end", token });
const reads = (token) => start(`after ${token}`, { node: "last", read: [token] });
const [frozen, thawed] = ["frozen", "thawed"].map((kind) => ({ kind, pid: 1 }));

test.each([
  ["started before left", [start("a"), ...sent]],
  ["has a second run", [...sent, start("a"), start("b", { run: "2" })]],
  ["ran again after its result was recorded", [...sent, start("a"), end("a"), reads("a"), start("b")]],
  ["recorded two results", [...sent, start("a"), start("b"), end("a"), end("b"), reads("a"), reads("b")]],
  ["given to another worker", [...sent, start("a"), frozen, start("b", { pid: 2 }), thawed, end("a"), reads("a")]],
])("the checker sees what %s", (words, journal) => {
  expect(check(journal).broken).toEqual([expect.stringContaining(words)]);
});

test("the checker misses the runs of an accepted event, and allows a lost node to start again", () => {
  const journal = [...sent, start("a"), start("b", { pid: 2 }), end("b"), reads("b"), end("after b")];
  expect(check(journal)).toMatchObject({
    broken: [],
    missing: [`extract-b/north ${period}`, `extract-b/south ${period}`],
    repeats: 1,
  });
});

test.each([
  ["submitted a recorded job again", ["submitted", "checked", "submitted"]],
  ["without being terminated", ["submitted", "checked", "cancelled"]],
  ["left its job running", ["submitted", "checked", "terminating", "cleaned"]],
  ["without an approval", ["asked", "used"]],
])("the checker sees a run that has %s", (words, steps) => {
  const journal = steps.map((step) => ({ kind: "wait", step, run: "1", job: "j", pid: 1 }));
  expect(checkWaits(journal)).toEqual([expect.stringContaining(words)]);
});
