import fc from "fast-check";
import { expect, test } from "vitest";
import { manifestOfShapes, SCHEDULES, WINDOWS } from "../../simulation/random-plans.fixture.ts";
import { catalogOf, redeploy } from "../deploy/redeploy.ts";

const span = (from, to) => ({ start: Date.parse(from), end: Date.parse(to) });
const schedule = fc.nat(SCHEDULES.length - 1);

test("the holders of a period are exactly the periods that need it", () => {
  const links = fc.record({
    input: schedule,
    changedTo: fc.option(schedule, { freq: 2 }),
    on: fc.option(schedule),
    window: fc.option(fc.nat(WINDOWS.length - 1), { freq: 3 }),
    outcome: fc.constantFrom(undefined, undefined, "failed"),
  });
  const property = fc.property(links, ({ input, changedTo, on, window, outcome }) => {
    const manifest = (first) =>
      manifestOfShapes([
        { on: first, inputs: [] },
        { on, inputs: [{ source: 2, window, outcome }] },
      ]);
    const changed = { now: Date.parse("2027-03-13T03:30Z"), firing: true };
    const catalog = redeploy(catalogOf([manifest(input)]), manifest(changedTo ?? input), changed);
    const { timeline, sources } = catalog.projects.get("default").triggers.get("t1");
    const [{ link, task }] = sources;
    const compared = span("2027-02-25", "2027-04-10");
    const waiting = timeline.periods(compared);
    for (const period of task.timeline.periods(span("2027-03-09", "2027-03-17"))) {
      const needing = waiting.filter((each) => link.needs(each).periods.some(({ key }) => key === period.key));
      expect([
        period.key,
        link
          .holders(period)
          .filter(({ start }) => start < compared.end)
          .map(({ key }) => key),
      ]).toEqual([period.key, needing.map(({ key }) => key)]);
    }
  });
  // Changes of grain and of zone, across which a look-back could pass over a newer period.
  const examples = [[{ input: 5, changedTo: 0, on: 5, window: null }], [{ input: 1, changedTo: 3, on: 0, window: 2 }]];
  fc.assert(property, { seed: 1, endOnFailure: true, numRuns: 80, examples });
});
