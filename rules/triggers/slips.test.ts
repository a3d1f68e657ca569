// A sender that gets the date wrong.
import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { event } from "../../index.ts";
import { act } from "../../simulation/act.ts";
import { Simulator } from "../../simulation/simulator.ts";
import { every, job } from "../../simulation/stories.fixture.ts";
import { DAY, HOUR } from "../time/days.ts";
import { revokeOccurrence } from "./occurrences.ts";

const START = Date.parse("2027-03-01");
const key = (day) => new Date(START + day * DAY).toISOString().slice(0, 10);
const landed = (options = {}) => event("landed", { cycle: "day", ...options });

/** Days are counted from 1 March. Each step is followed by an hour. */
function story(declarations) {
  const simulator = new Simulator(compile(declarations).manifest, START);
  const { ledger, project } = simulator;
  const step = (action) => {
    action();
    simulator.playBefore(ledger.now + HOUR);
  };
  return {
    until: (day) => simulator.playBefore(Math.max(ledger.now, START + day * DAY + 2 * HOUR)),
    act: (action) => step(() => act(simulator, action)),
    send: (day, payload = null) => step(() => act(simulator, { event: "landed", period: key(day), payload })),
    revoke: (day) =>
      step(() => {
        const found = project.events.get("landed");
        revokeOccurrence(ledger, found, ledger.occurrences.by.period.find(found.id, key(day)));
      }),
    runs: (name) =>
      ledger.runs.by.oldest
        .list(project.tasks.get(name).id)
        .toSorted((a, b) => a.createdAt - b.createdAt)
        .map((run) => `${(run.periodStart - START) / DAY} ${run.status}${run.stale ? " stale" : ""}`),
  };
}

test("a period over 100 days ahead is refused, unless the declaration allows it", () => {
  const usual = story([job("a", { after: landed() })]);
  expect(() => usual.send(101)).toThrow('Period 2027-06-10 is further ahead than the 100d that event "landed" allows.');
  usual.send(100);
  expect(usual.runs("a")).toEqual(["100 succeeded"]);

  const far = story([job("a", { after: landed({ aheadAtMost: "400d" }) })]);
  far.send(400);
  expect(() => far.send(401)).toThrow(expect.objectContaining({ fix: expect.stringContaining('aheadAtMost: "401d"') }));
  expect(far.runs("a")).toEqual(["400 succeeded"]);
});

test("whatever the slip and the sender's lag, every real event fires every kind of trigger, to the end of the graph", () => {
  const property = fc.property(
    fc.integer({ min: 4, max: 20 }),
    fc.integer({ min: -1, max: 3 }),
    fc.boolean(),
    (slip, lag, revokes) => {
      const source = landed();
      const byPeriod = job("period", { after: source });
      const latest = job("latest", { after: source, match: "latest" });
      const followers = [byPeriod, latest].flatMap((after) =>
        ["period", "latest"].map((match) => job(`${after.name}-${match}`, { after, match })),
      );
      const sender = story(followers);
      sender.send(slip);
      if (revokes) sender.revoke(slip);
      for (let day = 0; day <= slip + 1; day++) {
        sender.until(Math.max(day + lag, 0));
        sender.send(day);
        for (const { name } of [byPeriod, latest, ...followers]) {
          const fresh = sender.runs(name).filter((run) => run === `${day} succeeded`);
          expect(fresh, `${name} on day ${day}`).toHaveLength(1);
        }
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test("revoking reopens the period at once, so a scheduled task downstream does not run on the slip", () => {
  const a = job("a", { after: landed() });
  const sender = story([job("report", { after: a, on: every({ cron: "0 1 6 3 *" }) })]);
  sender.send(5);
  sender.revoke(5);
  sender.until(5);
  expect([sender.runs("a"), sender.runs("report")]).toEqual([["5 succeeded stale", "5 waiting"], ["5 waiting"]]);
  sender.send(5);
  expect([sender.runs("a"), sender.runs("report")]).toEqual([["5 succeeded stale", "5 succeeded"], ["5 succeeded"]]);
});

test("a run that has not started never runs on a revoked occurrence", () => {
  const source = landed();
  const sender = story([job("a", { after: source }), job("b", { after: source, match: "latest" })]);
  for (const name of ["a", "b"]) sender.act({ pause: name });
  sender.send(0);
  sender.revoke(0);
  for (const name of ["a", "b"]) sender.act({ resume: name, held: "all" });
  expect([sender.runs("a"), sender.runs("b")]).toEqual([["0 skipped stale", "0 waiting"], ["0 skipped stale"]]);
  sender.send(0);
  for (const name of ["a", "b"]) expect(sender.runs(name)).toEqual(["0 skipped stale", "0 succeeded"]);
});

test("a sender that is always ahead fires each period once, whatever it renews or fills in", () => {
  const source = landed();
  const sender = story([job("a", { after: source }), job("b", { after: source, match: "latest" })]);
  for (const day of [0, 1, 2, 3]) {
    sender.until(day);
    for (const ahead of [1, 2, 1]) sender.send(day + ahead);
  }
  sender.send(-1);
  const each = [1, 2, 3, 4, 5].map((day) => `${day} succeeded`);
  expect([sender.runs("a"), sender.runs("b")]).toEqual([[...each, "-1 succeeded"], each]);
});

test("a backfill of a revoked period waits for the real event", () => {
  const sender = story([job("b", { after: job("a", { after: landed() }) })]);
  sender.send(0);
  sender.revoke(0);
  for (const backfill of ["a", "b"]) sender.act({ backfill, from: key(0), through: key(0) });
  for (const name of ["a", "b"]) expect(sender.runs(name)).toEqual(["0 succeeded stale", "0 waiting"]);
  sender.send(0);
  for (const name of ["a", "b"]) expect(sender.runs(name)).toEqual(["0 succeeded stale", "0 succeeded"]);
});
