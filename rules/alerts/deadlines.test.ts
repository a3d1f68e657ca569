import { expect, test } from "vitest";
import { channel, event } from "../../index.ts";
import { daily, job, start } from "../../simulation/stories.fixture.ts";

const notify = { channel: channel("ops", { kind: "slack", urlEnv: "OPS_URL" }), on: ["deadline"] };
const alerts = (sim) => sim.notices().map(({ at, title }) => `${at.slice(8, 16)} ${title}`);

test("a missed deadline alerts once and names the upstream, though the task never started", () => {
  const a = job("a", { on: daily("01:00"), after: event("rates", { cycle: "day" }) });
  const sim = start([job("b", { after: a, deadline: "06:00", notify })]).advance("20h");
  expect(alerts(sim)).toEqual(["01T06:00 b 2027-03-01 missed its deadline"]);
  expect(sim.notices()[0].text).toMatch(/\ba 2027-03-01.*\n?.*rates 2027-03-01 has not come/);
});

test("a period that is done by its deadline raises nothing", () => {
  const a = job("a", { on: daily("05:00"), deadline: { after: "1h" }, notify });
  expect(alerts(start([a]).behave(a, { takes: "1h" }).advance("3d"))).toEqual([]);
});

test("recent durations of unfinished ancestors warn of a miss beforehand", () => {
  const go = event("go", { cycle: "day" });
  const a = job("a", { after: go });
  const sim = start([job("b", { after: a, deadline: "06:00", notify })]).behave(a, { takes: "3h" });
  expect(alerts(sim.send(go, { period: "2027-03-01" }).advance("36h"))).toEqual([
    "02T03:00 b 2027-03-02 is likely to miss its deadline",
    "02T06:00 b 2027-03-02 missed its deadline",
  ]);
});

test("a queue's deadline is for the minutes in which something came", () => {
  const files = event("files");
  const a = job("a", { after: files, deadline: { after: "10m" }, notify });
  const sim = start([a]).behave(a, { takes: "30m" }).advance("1h").send(files).advance("1h");
  expect(alerts(sim)).toEqual(["01T01:10 a 2027-03-01T01:00 missed its deadline"]);
});

test("a deadline at the end of 3,000 tasks is foreseen to be missed", () => {
  let last = job("first", { on: daily("00:00") });
  for (let count = 0; count < 3000; count++) last = job(`t${count}`, { after: last });
  const sim = start([job("end", { after: last, deadline: "06:00", notify })]).advance("80h");
  expect(alerts(sim)).toContainEqual(expect.stringContaining("end 2027-03-04 is likely to miss"));
});

test("a run that a slip of the date fired does not meet the deadline of its period", () => {
  const go = event("go", { cycle: "day" });
  const a = job("a", { after: go, deadline: "06:00", notify });
  const sim = start([a]).behave(a, { number: 2, fails: true });
  for (const period of ["2027-03-02", "2027-03-01", "2027-03-02"]) sim.send(go, { period }).advance("1h");
  expect(alerts(sim.advance("30h"))).toEqual(["02T06:00 a 2027-03-02 missed its deadline"]);
});
