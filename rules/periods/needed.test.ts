import fc from "fast-check";
import { expect, test } from "vitest";
import { HOUR } from "../time/days.ts";
import { GRAIN_LENGTH, periodAt, periodsIn } from "../time/period.ts";
import { lastNeeded, periodsNeeded } from "./needed.ts";
import { firstDuring, periodsDuring } from "./windows.ts";

const grains = fc.constantFrom("minute", "hour", "day");
const zones = fc.constantFrom("UTC", "Europe/London", "Asia/Kolkata");
const windows = fc.constantFrom(null, { unit: "hour", from: -3, to: 0 }, { unit: "day", from: -1, to: -1 });

/** Has one period in every `step`. */
function timeline(grain, timeZone, step) {
  const periods = (span) =>
    periodsIn(span, grain, timeZone)
      .filter(({ start }) => Math.floor(start / GRAIN_LENGTH[grain]) % step === 0)
      .map((period) => ({ ...period, at: period.start }));
  return { grain, timeZone, periods, maxCoverageDistance: 0 };
}

test("the first and the last period are those of the whole list, also when the clocks change", () => {
  const inputs = fc.tuple(grains, zones, fc.constantFrom(1, 2, 7));
  fc.assert(
    fc.property(inputs, grains, zones, windows, fc.nat(72), (given, grain, zone, window, hours) => {
      const input = timeline(...given);
      const period = periodAt(Date.UTC(2026, 2, 28) + hours * HOUR, grain, zone);
      const need = { period, coverage: undefined, zone, window };
      expect(firstDuring(input, period, zone)).toEqual(periodsDuring(input, period, zone)[0]);
      expect(lastNeeded(input, need)).toEqual(periodsNeeded(input, need).at(-1));
    }),
    { seed: 1, numRuns: 200 },
  );
});
