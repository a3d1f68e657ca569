import fc from "fast-check";
import { expect, test } from "vitest";
import { dimension } from "../../index.ts";
import { at, daily, job, start } from "../../simulation/stories.fixture.ts";
import { updatedMembers } from "./members.ts";
import { partitionKey, valuesOfKey } from "./partition.ts";
import { firstDifference, overlapsDates } from "./spans.ts";

const DAYS = ["2027-03-01", "2027-03-02", "2027-03-03", "2027-03-04"];
const TENANTS = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k"];
const date = fc.constantFrom("2027-02-27", ...DAYS, "2027-03-09");
const change = fc
  .record({ value: fc.constantFrom(...TENANTS), from: date, through: date }, { requiredKeys: ["value"] })
  .filter(({ from = "", through = "~" }) => from <= through);

test("any text survives a key, and different members have different keys", () => {
  const text = fc.string({ unit: "grapheme", minLength: 1 });
  const property = fc.property(text, text, (region, tenant) => {
    const key = partitionKey({ tenant, region });
    expect(valuesOfKey(key)).toEqual({ region, tenant });
    expect(key).not.toMatch(/[/@\s]/);
  });
  fc.assert(property, { seed: 17, numRuns: 300 });
});

test("a change leaves a member's spans in order and apart, and asking twice changes nothing", () => {
  const deployment = { timeZone: "UTC", dimensions: [{ name: "tenant", description: "", values: null }] };
  const now = Date.parse("2027-02-27T12:00Z");
  const property = fc.property(fc.array(change, { maxLength: 8 }), (changes) => {
    let members = [];
    for (const each of changes) {
      const update = { dimension: "tenant", changes: [{ ...each, value: "a" }] };
      const before = members[0]?.spans ?? [];
      ({ members } = updatedMembers({ ...deployment, members }, update, now));
      const [{ spans }] = members;
      const ends = spans.flatMap(({ from, through }) => [from, through ?? "~"]);
      expect(ends).toEqual(ends.toSorted());
      if (each.from) expect(overlapsDates(spans, each.from)).toBe(true);
      if (each.through) expect(ends.at(-1) ?? "").not.toSatisfy((end) => end > each.through);
      const differing = DAYS.find((day) => overlapsDates(before, day) !== overlapsDates(spans, day));
      if (differing) expect(firstDifference(before, spans) <= differing).toBe(true);
      // Asked again, an end before the last span would be taken for a new end of the span before that.
      if (spans.length > 0 && spans.length >= before.length)
        expect(updatedMembers({ ...deployment, members }, update, now).changed).toEqual([]);
    }
  });
  fc.assert(property, { seed: 17, numRuns: 500 });
});

test("whenever members change, no period runs twice, and a fresh gather has read exactly those that count", () => {
  const shape = fc.record({ join: fc.constantFrom("all", "any"), isScheduled: fc.boolean(), isFanOut: fc.boolean() });
  const steps = fc.array(fc.record({ minutes: fc.integer({ min: 0, max: 900 }), change }), { maxLength: 6 });
  const property = fc.property(shape, steps, ({ join, isScheduled, isFanOut }, changes) => {
    const region = dimension("region", { values: ["eu", "us"] });
    const tenant = dimension("tenant");
    const trigger = isFanOut ? { after: job("rates", { on: daily("02:00") }) } : { on: daily("02:00") };
    const load = job("load", { ...trigger, per: [tenant, region], concurrency: 5 });
    const mart = job("mart", { after: load, per: tenant });
    const total = job("total", { after: mart, join, ...(isScheduled && { on: daily("03:00") }) });
    const simulation = start([total]).members(tenant, TENANTS.slice(0, 9));
    simulation.behave(load, { takes: "1h" });
    const deployment = { timeZone: "UTC", dimensions: [{ name: "tenant", description: "", values: null }] };
    let { members } = updatedMembers(
      { ...deployment, members: [] },
      { dimension: "tenant", listed: TENANTS.slice(0, 9) },
      0,
    );
    for (const { minutes, change } of changes) {
      const now = simulation.now.getTime() + minutes * 60_000;
      const isKnown = members.some(({ value }) => value === change.value);
      if (!isKnown && !change.from && change.through) continue;
      simulation.advanceTo(new Date(now)).members(tenant, change);
      ({ members } = updatedMembers({ ...deployment, members }, { dimension: "tenant", changes: [change] }, now));
    }
    simulation.advanceTo(at("03-05T01:00"));

    const started = simulation.runs().filter(({ startedAt }) => startedAt);
    const names = started.map(({ task, period, partition }) => JSON.stringify([task, period, partition]));
    expect(new Set(names).size).toBe(names.length);
    for (const period of DAYS) {
      const counting = members.flatMap(({ value, spans }) => (overlapsDates(spans, period) ? value : [])).sort();
      const gather = started.find((run) => run.task === "total" && run.period === period);
      if (gather && !gather.stale)
        expect(gather.releasedBy.map(({ partition }) => partition.tenant).sort()).toEqual(counting);
      const marts = started.filter((run) => run.task === "mart" && run.period === period);
      const allRan = counting.every((value) => marts.some(({ partition }) => partition.tenant === value));
      if (allRan) expect(gather?.status).toBe("succeeded");
      // Only a member that was added over two days late is left to a backfill.
      if (period >= DAYS[2]) expect(allRan).toBe(true);
    }
  });
  fc.assert(property, { seed: 17, numRuns: 60 });
});
