import { expect, test } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { event, plan } from "../../index.ts";
import { daily, every, job } from "../../simulation/stories.fixture.ts";

const weekly = (on) => job(on, { on: every({ every: "week", on, at: "01:00" }) });
const late = () => job("late", { on: daily("08:00") });
const timed = { on: daily("07:00"), ifNotReady: "skip" };

test.each([
  [{ after: [weekly("mon"), weekly("tue")] }, "never share a period"],
  [{ after: late(), cycle: "hour" }, "finer than all"],
  [{ after: [event("files"), late()] }, "queue"],
  [{ ...timed, after: late() }, "always judged before late"],
  [{ ...timed, after: job("later", { after: late() }) }, "always judged before later"],
])("trigger %# is refused", (trigger, words) => {
  expect(() => compile([job("a", trigger)])).toThrow(words);
});

test.each([
  { after: [weekly("mon"), weekly("tue")], join: "any" },
  { after: [weekly("mon"), weekly("tue")], match: "latest" },
  { after: [weekly("mon").over("day", -1), weekly("tue")] },
  { ...timed, after: late().over("day", -1) },
  { ...timed, after: [late(), weekly("mon")], join: "any" },
])("trigger %# is accepted", (trigger) => {
  expect(compile([job("a", trigger)]).manifest.triggers.map(({ name }) => name)).toContain("a");
});

test("a task's two triggers must have the same kind of key", () => {
  const tasks = [job("a", { on: every({ every: "hour" }) })];
  const both = plan("p", { groups: (group) => void group("g", { tasks, on: daily("01:00") }) });
  expect(() => compile([both])).toThrow("same kind of key");
});
