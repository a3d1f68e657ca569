import fc from "fast-check";
import { expect, test } from "vitest";
import { EVENTS, manifestOfShapes, taskShape } from "../../simulation/random-plans.fixture.ts";
import { Simulator } from "../../simulation/simulator.ts";
import { DAY } from "../time/days.ts";
import { acceptOccurrence } from "../triggers/occurrences.ts";
import { SHORTEST_RETENTION_MS } from "./horizon.ts";
import { forgetOccurrences, forgetRuns } from "./retention.ts";

const FROM = Date.parse("2027-03-01T00:00Z");
const DAYS = 30;

function forgetOld({ ledger, project }) {
  const cutoff = ledger.now - SHORTEST_RETENTION_MS;
  const old = (rows) => [...new Set(rows.toReversed().flatMap((row) => (row.periodStart < cutoff ? row.period : [])))];
  for (const task of project.tasks.values()) forgetRuns(ledger, task, old(ledger.runs.by.newest.list(task.id)), cutoff);
  for (const event of project.events.values())
    forgetOccurrences(ledger, event, old(ledger.occurrences.by.newest.list(event.id)), cutoff);
}

/** Every run that there ever was, as it last stood, and how many are left. */
function history(manifest, delays, forgets) {
  const simulator = new Simulator(manifest, FROM);
  const { ledger, project } = simulator;
  // With no releases to hold inputs, only the triggers' needs do.
  ledger.terse = true;
  const runs = new Set();
  for (let day = 0; day < DAYS; day++) {
    delays.forEach((delay, index) => {
      const dueOn = Math.floor(index / EVENTS.length);
      // Old periods that came on time are sent again, which must fire nothing.
      if (dueOn + delay !== day && !(delay === 0 && dueOn + 20 === day && dueOn % 3 === 0)) return;
      const period = new Date(FROM + dueOn * DAY).toISOString().slice(0, 10);
      acceptOccurrence(ledger, project.events.get(EVENTS[index % EVENTS.length]), {
        period,
        payload: null,
        sentBy: "",
      });
    });
    simulator.playBefore(FROM + (day + 1) * DAY);
    for (const run of ledger.runs.rows()) runs.add(run);
    if (forgets) forgetOld(simulator);
  }
  const lines = [...runs].map((run) => `${run.taskId} ${run.period} #${run.number} ${run.status} ${run.startedAt}`);
  return { lines: lines.sort(), left: [...ledger.runs.rows()].length };
}

test("over random plans, forgetting old periods every day changes no run", () => {
  const delays = fc.array(fc.constantFrom(0, 0, 0, 0, 1, 4, DAYS), { minLength: 2 * DAYS, maxLength: 2 * DAYS });
  let removed = 0;
  const property = fc.property(fc.array(taskShape, { minLength: 2, maxLength: 5 }), delays, (shapes, late) => {
    const manifest = manifestOfShapes(shapes);
    const [whole, trimmed] = [history(manifest, late, false), history(manifest, late, true)];
    expect(trimmed.lines).toEqual(whole.lines);
    removed += whole.left - trimmed.left;
  });
  fc.assert(property, { seed: 1, endOnFailure: true, numRuns: 40 });
  expect(removed).toBeGreaterThan(1000);
});
