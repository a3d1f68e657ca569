import fc from "fast-check";
import { expect, test } from "vitest";
import { event } from "../../index.ts";
import { at, daily, job, start, told } from "../../simulation/stories.fixture.ts";

const MINUTE = "2027-03-01T09:00";

/** Orders that all come at 09:00. Those whose numbers are given fail. */
function orders(count: number, failing: number[]) {
  const order = event("order");
  const go = event("go", { cycle: "minute" });
  const charge = job("charge", { after: order });
  const ship = job("ship", { after: charge });
  const tasks = {
    ...{ charge, ship, mail: job("mail", { after: ship }), refund: job("refund", { after: charge.failed }) },
    audit: job("audit", { after: charge.always }),
    batch: job("batch", { after: [charge, go] }),
    page: job("page", { after: [charge.failed, ship.failed], join: "any" }),
  };
  const sim = start(Object.values(tasks), "09:00");
  for (const number of failing) sim.behave(charge, { number, fails: true });
  for (let sent = 0; sent < count; sent++) sim.send(order);
  sim.send(go, { period: MINUTE }).advance("1h");
  const read = (task) => sim.runs(task).map(({ releasedBy }) => releasedBy[0]?.number);
  const succeeded = (task) => sim.runs(task).filter(({ status }) => status === "succeeded").length;
  return { sim, read, succeeded, ...tasks };
}

test("what follows a queue's task runs once for each occurrence, by how that one ended", () => {
  const property = fc.property(fc.array(fc.boolean(), { minLength: 1, maxLength: 6 }), (fails) => {
    const all = fails.map((_, index) => index + 1);
    const failing = all.filter((number) => fails[number - 1]);
    const good = all.filter((number) => !fails[number - 1]);
    const { sim, read, succeeded, ...tasks } = orders(all.length, failing);
    expect([read(tasks.ship), read(tasks.refund), read(tasks.audit)]).toEqual([good, failing, all]);
    expect(succeeded(tasks.mail)).toBe(good.length);
    expect([succeeded(tasks.page), succeeded(tasks.batch)]).toEqual(failing.length > 0 ? [1, 0] : [0, 1]);
    expect(sim.runs().filter(({ stale }) => stale)).toEqual([]);
  });
  fc.assert(property, { seed: 17, numRuns: 30 });
});

test("a retry takes the failed occurrence, which fires each trigger once", () => {
  const { sim, read, succeeded, charge, ship, refund, audit, batch } = orders(3, [2, 4]);
  sim.retry(charge, MINUTE).advance("1h").retry(charge, MINUTE).advance("1h");
  expect([read(ship), read(refund), read(audit)]).toEqual([[1, 3, 5], [2], [1, 2, 3]]);
  expect(succeeded(batch)).toBe(1);
  expect(sim.runs(ship).some(({ stale }) => stale)).toBe(false);

  sim.retry(charge, MINUTE).advance("1h");
  expect(sim.runs(ship).map(({ stale }) => stale)).toEqual([false, false, true]);
  sim.retry(charge, MINUTE, { downstream: "all" }).advance("1h");
  expect(read(ship)).toEqual([1, 3, 5, 7]);
});

test("marking the failed occurrence releases it once", () => {
  const { sim, read, charge, ship } = orders(3, [2]);
  sim.markSuccess(charge, MINUTE).markSuccess(charge, MINUTE).advance("1h");
  expect(read(ship)).toEqual([1, 3, 4]);
});

test.each(["retry", "markSuccess"])("%s of a minute takes all its failed occurrences", (action) => {
  const { sim, read, charge, ship } = orders(3, [1, 3]);
  sim[action](charge, MINUTE).advance("1h");
  expect(read(ship)).toEqual([2, 4, 5]);
});

test("a follower's retry reads its own occurrence", () => {
  const order = event("order");
  const charge = job("charge", { after: order });
  const ship = job("ship", { after: charge });
  const sim = start([ship], "09:00").behave(ship, { number: 1, fails: true }).send(order).send(order).advance("1h");
  const runs = sim.retry(ship, MINUTE).advance("1h").runs(ship);
  expect(runs.map(({ releasedBy }) => releasedBy[0].number)).toEqual([1, 2, 1]);
});

test("a window over the minute runs once for all its occurrences", () => {
  const order = event("order");
  const batch = job("batch", { after: job("charge", { after: order }).over("minute", 0, 0) });
  const sim = start([batch], "09:00").send(order).send(order).advance("1h");
  expect(sim.runs(batch)).toMatchObject([{ status: "succeeded" }]);
});
test("why names the failed occurrence that a follower has not run for", () => {
  const { sim, ship } = orders(1, [1]);
  expect(sim.why(ship, MINUTE).rootCauses).toMatchObject([{ code: "failed", subject: { name: "charge" } }]);
});

/** Two orders come on 1 March, and the first one fails. */
function dayOfOrders(after, when = { for: "previous" }) {
  const order = event("order");
  const charge = job("charge", { after: order });
  const summary = job("summary", { on: daily("10:00", when), after: after(charge) });
  const sim = start([summary], "09:00").behave(charge, { period: MINUTE, number: 1, fails: true });
  sim.send(order).advance("8h").send(order);
  return { sim, charge, summary, day: () => told(sim, summary).filter((run) => run.startsWith("03-01")) };
}

test.each([
  ["a queue's task", (charge) => charge],
  ["what follows it", (charge) => job("ship", { after: charge })],
])("a daily schedule after %s waits only for the minutes that had an occurrence", (_title, after) => {
  const { sim, charge, summary, day } = dayOfOrders(after);
  sim.advanceTo(at("03-02T11:00"));
  expect(day()).toEqual(["03-01 waiting"]);
  expect(sim.why(summary, "2027-03-01").rootCauses).toMatchObject([{ code: "failed", period: MINUTE }]);
  sim.retry(charge, MINUTE).advance("1h");
  expect(sim.runs(summary).at(-1)).toMatchObject({ status: "succeeded", releasedBy: [{}, {}] });
});

test("a day without a failed occurrence does not meet .failed", () => {
  const { sim, summary } = dayOfOrders((charge) => charge.failed);
  const statuses = sim
    .advanceTo(at("03-03T11:00"))
    .runs(summary)
    .map(({ status }) => status);
  expect(statuses).toEqual(["skipped", "succeeded", "skipped"]);
});

test("a schedule that fires before its day of a queue is over starts at its next firing", () => {
  const { sim, day } = dayOfOrders((charge) => charge.always, {});
  sim.advanceTo(at("03-02T11:00"));
  expect(day()).toEqual(["03-01 succeeded 03-02T10:00"]);
});
