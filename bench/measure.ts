import { setTimeout } from "node:timers/promises";

/** Keeps the whole benchmark short on a slow Temporal server. */
const LAST_ROUND_STARTS_MS = 100_000;
const MAX_WAIT_MS = 600_000;

/** One line of the report. */
export interface Line {
  work: string;
  tidegate: string;
  against: string;
  ratio: string;
  target: string;
  /** Missing where there is no target. */
  met?: boolean;
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? Number.NaN;
}

export function median(values: number[]): number {
  return percentile(values, 0.5);
}

export interface Rounds {
  /** How many come first, and do not count. */
  warmUp?: number;
  /** How many count, if there is time. */
  usual: number;
  /** How many count, however long they take. */
  asked: number | undefined;
}

/** Gives each side a turn in every round, and each round another side first. Returns each side's results. */
export async function alternate<Side, Result>(
  sides: Side[],
  { warmUp = 0, usual, asked }: Rounds,
  turn: (side: Side) => Promise<Result>,
): Promise<Result[][]> {
  const results = sides.map((): Result[] => []);
  const deadline = asked ? Number.POSITIVE_INFINITY : Date.now() + LAST_ROUND_STARTS_MS;
  for (let round = 0; round < warmUp + (asked ?? usual) && (round <= warmUp || Date.now() < deadline); round++) {
    for (let place = 0; place < sides.length; place++) {
      const index = (round + place) % sides.length;
      const result = await turn(sides[index] as Side);
      if (round >= warmUp) results[index]?.push(result);
    }
  }
  return results;
}

export async function until(holds: () => Promise<boolean>, everyMs = 25): Promise<void> {
  for (const deadline = Date.now() + MAX_WAIT_MS; !(await holds()); await setTimeout(everyMs))
    if (Date.now() > deadline) throw new Error(`It never came true that ${holds}`);
}

export function figure(value: number, unit = ""): string {
  const digits = Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 };
  return `${value.toLocaleString("en", digits)}${unit && ` ${unit}`}`;
}

/** How many times faster Tidegate is, against the least that it should be. */
export function faster(times: number, least?: number): Pick<Line, "ratio" | "target" | "met"> {
  const ratio = `${times.toFixed(2)}× as fast`;
  return least === undefined ? { ratio, target: "" } : { ratio, target: `≥ ${least}×`, met: times >= least };
}

/** How many times as much Tidegate takes, against the most that it should. */
export function within(times: number, most?: number): Pick<Line, "ratio" | "target" | "met"> {
  const ratio = `${times.toFixed(2)}× as much`;
  return most === undefined ? { ratio, target: "" } : { ratio, target: `≤ ${most}×`, met: times <= most };
}
