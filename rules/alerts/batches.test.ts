import fc from "fast-check";
import { expect, test } from "vitest";
import { nextBatch } from "./batches.ts";

const USUAL = { kind: "failure", priority: 3, incident: null, gathers: false, attempts: 0, dueForMs: 0 };
const many = (count, fields = {}) => Array(count).fill(fields);
const numbered = (notices) => notices.map((fields, id) => ({ ...USUAL, id, ...fields }));
const next = (notices, channel = {}, recent = []) =>
  nextBatch(numbered(notices), new Map(recent), channel).map(({ id }) => id);

test("a few notices go one by one, at once", () => {
  expect(next(many(5))).toEqual([0]);
});

test("a flood is gathered until it is quiet, or for a minute", () => {
  expect(next([...many(99, { dueForMs: 9000 }), {}])).toEqual([]);
  expect(next([{}], {}, [[3, 5]])).toEqual([]);
  expect(next(many(100, { dueForMs: 5000 }))).toHaveLength(100);
  expect(next([{ dueForMs: 60_000 }, ...many(99)])).toHaveLength(100);
});

test("an urgent notice passes a flood, and a node's message is never folded", () => {
  expect(next([...many(100, { dueForMs: 9000 }), { priority: 1 }], {}, [[3, 50]])).toEqual([100]);
  expect(next(many(100, { kind: "message", dueForMs: 9000 }))).toEqual([0]);
  expect(next(many(100), { digest: false })).toEqual([0]);
});

test("even the first partition's notice waits for the others", () => {
  expect(next([{ gathers: true }])).toEqual([]);
  expect(next(many(500, { gathers: true, incident: "a", dueForMs: 5000 }), { incidents: true })).toHaveLength(500);
});

test("a notice that is refused holds up only its own incident", () => {
  const refused = { incident: "a", attempts: 1, dueForMs: -1 };
  expect(next([refused, { incident: "a", kind: "recovered" }, { incident: "b" }])).toEqual([2]);
});

test("every notice is sent once, in order within its incident, and incidents are not mixed where they are kept", () => {
  const notice = fc.record({
    kind: fc.constantFrom("failure", "recovered"),
    priority: fc.integer({ min: 1, max: 5 }),
    incident: fc.constantFrom("a", "b", "c"),
    gathers: fc.boolean(),
    dueForMs: fc.constant(5000),
  });
  const channels = fc.constantFrom({}, { incidents: true }, { digest: false });
  const property = fc.property(fc.array(notice, { maxLength: 30, size: "max" }), channels, (notices, channel) => {
    for (let unsent = numbered(notices); unsent.length > 0; ) {
      const batch = nextBatch(unsent, new Map(), channel);
      expect(batch).not.toEqual([]);
      unsent = unsent.filter((each) => !batch.includes(each));
      for (const { id, incident } of batch)
        expect(unsent.some((each) => each.incident === incident && each.id < id)).toBe(false);
      if (channel.incidents) expect(new Set(batch.map(({ incident, kind }) => incident + kind)).size).toBe(1);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
