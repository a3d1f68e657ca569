import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { unlimited } from "../../rules/actions/actor.ts";
import { markSuccess } from "../../rules/actions/run.ts";
import { periodNamed } from "../../rules/catalog/lookup.ts";
import { DAY } from "../../rules/time/days.ts";
import { verdictNow } from "../../rules/why/explain.ts";
import { readLimit, standingOver } from "../../rules/why/needed-periods.ts";
import { DAYS, manifestOfShapes, taskShape } from "../../simulation/random-plans.fixture.ts";
import { Simulator } from "../../simulation/simulator.ts";
import { job } from "../../simulation/stories.fixture.ts";
import { spreadPeriods } from "./graph-periods.ts";

test("a graph shows each period that `why` finds, and that period's own graph leads back", () => {
  const from = Date.parse(DAYS[0]);
  let checked = 0;
  const property = fc.property(fc.array(taskShape, { minLength: 2, maxLength: 4 }), (shapes) => {
    const { ledger, project } = new Simulator(manifestOfShapes(shapes), from);
    const across = (root, period, hop) => [
      ...spreadPeriods(ledger, root, period, new Map([[root, [hop]]]))
        .get(hop.subject)
        .keys(),
    ];
    for (const task of project.tasks.values()) {
      for (const trigger of task.triggers.filter(({ spec }) => spec.match === "period")) {
        for (const period of trigger.timeline.periods({ start: from, end: from + 3 * DAY }).slice(0, 3)) {
          for (const { source, period: needed } of verdictNow(ledger, trigger, period).findings) {
            if (!needed) continue;
            expect(across(task, period, { subject: source.task ?? source.event, side: "up", source })).toContain(
              needed.key,
            );
            if (source.task)
              expect(across(source.task, needed, { subject: task, side: "down", source })).toContain(period.key);
            checked++;
          }
        }
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
  expect(checked).toBeGreaterThan(200);
});

test("long windows share the reads that short ones leave, and one that is cut short is not green", () => {
  expect(readLimit([1, 24, 1440])).toBeGreaterThanOrEqual(1440);
  expect(readLimit([10_000, 40_000, 40_000])).toBe(20_000);

  const manual = job("manual");
  const simulator = new Simulator(compile([manual], {}).manifest, Date.parse(DAYS[3]));
  const task = simulator.project.tasks.get("manual");
  const periods = DAYS.map((day) => periodNamed(task, day));
  for (const period of periods) markSuccess(simulator.ledger, unlimited("test"), task, period);
  expect(standingOver(simulator.ledger, task, periods, 4).state).toBe("succeeded");
  expect(standingOver(simulator.ledger, task, periods, 3)).toMatchObject({ state: "not read", period: DAYS[3] });
});
