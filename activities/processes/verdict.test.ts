import { expect, test } from "vitest";
import { verdictOf } from "./verdict.ts";

const timedOut = { status: "failed", error: { message: "Timed out after 1s.", timedOut: true } };

test.each([
  [{ busyShare: 0.9 }, true, "interrupted", false],
  [{ busyShare: 0.9 }, false, "failed", false],
  [{ busyShare: 0.01 }, true, "failed", false],
  [{ busyShare: 0.9, isAbandoned: true }, true, "failed", true],
])("a timeout with %j, in a shared process (%s), counts as %s", (done, sharedProcess, status, isCulprit) => {
  const ending = { done: { outcome: timedOut, isAbandoned: false, ...done }, sharedProcess, hasBlocked: false };
  expect(verdictOf(ending, { timeLeftMs: 1000 }, false)).toMatchObject({ outcome: { status }, isCulprit });
});
