import fc from "fast-check";
import { expect, test } from "vitest";
import { cutSeconds, fitsFloat, fitsFractions, fitsScale } from "./precision.ts";

const seeded = { seed: 3 };

test("a number fits a scale if it is a whole number of its steps, however it is written", () => {
  const numbers = [
    fc.bigInt(-99_999n, 99_999n),
    fc.nat(4),
    fc.integer({ min: -6, max: 6 }),
    fc.integer({ min: -2, max: 8 }),
  ];
  const agrees = (digits, zeros, exponent, scale) => {
    const shift = exponent + scale;
    const isWhole = shift >= 0 || digits % 10n ** BigInt(-shift) === 0n;
    expect(fitsScale(`${digits}.${"0".repeat(zeros)}e${exponent}`, scale)).toBe(isWhole);
    expect(fitsScale(Number(`${digits}e${exponent}`).toFixed(6), scale)).toBe(isWhole);
  };
  fc.assert(fc.property(...numbers, agrees), seeded);
});

test("a float takes back its own text, and a whole number only if it holds it exactly", () => {
  fc.assert(
    fc.property(fc.double(), (value) => fitsFloat(String(value), false)),
    seeded,
  );
  const whole = fc.integer({ min: 2 ** 23, max: 2 ** 26 }).filter((value) => value % 10 !== 0);
  fc.assert(
    fc.property(whole, (value) => fitsFloat(String(value), true) === (Math.fround(value) === value)),
    seeded,
  );
});

test("a time that is cut fits, and keeps its second", () => {
  const isCut = (micros, scale) => {
    const cut = cutSeconds(`2027-03-01T23:59:59.${String(micros).padStart(6, "0")}+08:00`, scale);
    return fitsFractions(cut, scale) && /^2027-03-01T23:59:59(\.\d+)?\+08:00$/.test(cut);
  };
  fc.assert(fc.property(fc.nat(999_999), fc.nat(6), isCut), seeded);
});
