// A cadence says, as plain data, which periods something has. It names no task, so it can be kept after the
// declarations change, and thousands of tasks that follow one schedule share a single one.
import { digest } from "../deploy/digest.ts";
import type { CalendarSpec, Grain, ScheduleSpec, Unit } from "../manifest.ts";

export interface Window {
  unit: Unit | CalendarSpec;
  from: number;
  to: number;
}

export interface CadenceInput {
  cadence: string;
  window: Window | null;
}

export interface DerivedCadence {
  kind: "derived";
  grain: Grain;
  timeZone: string;
  join: "all" | "any";
  inputs: CadenceInput[];
}

export type Cadence =
  { kind: "schedules"; schedules: ScheduleSpec[] } | { kind: "every"; grain: Grain; timeZone: string } | DerivedCadence;

/** A cadence that held until a deploy replaced it. */
export interface Era {
  cadence: string;
  until: number;
}

export function holdsOwnPeriod(window: Window | null): boolean {
  return window === null || (window.from <= 0 && window.to >= 0);
}

/** Cadences by the digest of their content. */
export class Cadences {
  readonly #byDigest = new Map<string, Cadence>();

  add(cadence: Cadence): string {
    const id = digest(cadence);
    this.#byDigest.set(id, cadence);
    return id;
  }

  get(id: string): Cadence {
    const cadence = this.#byDigest.get(id);
    if (!cadence) throw new Error(`cadence ${id} is not stored`);
    return cadence;
  }

  /**
   * The cadence of a trigger that has inputs and no schedule. An input that joins its own inputs in the same way is
   * replaced by those, so a long chain of tasks does not nest. `hasSameKeys` says if a cadence has this grain and zone.
   */
  derive(shape: Omit<DerivedCadence, "kind">, hasSameKeys: (id: string) => boolean): string {
    const { grain, timeZone, join } = shape;
    const distinct = new Map<string, CadenceInput>();
    for (const input of shape.inputs) {
      const inner = this.get(input.cadence);
      const folds =
        input.window === null &&
        inner.kind === "derived" &&
        inner.join === join &&
        hasSameKeys(input.cadence) &&
        inner.inputs.every(({ window }) => holdsOwnPeriod(window));
      for (const each of folds ? inner.inputs : [input]) {
        distinct.set(each.window ? each.cadence + digest(each.window) : each.cadence, each);
      }
    }
    const inputs = [...distinct].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, input]) => input);
    const [only] = inputs;
    if (only && inputs.length === 1 && only.window === null && hasSameKeys(only.cadence)) return only.cadence;
    return this.add({ kind: "derived", grain, timeZone, join, inputs });
  }

  /** A cadence and all that it is derived from. */
  closure(id: string): Record<string, Cadence> {
    const found: Record<string, Cadence> = {};
    const ids = new Set([id]);
    for (const each of ids) {
      const cadence = this.get(each);
      found[each] = cadence;
      if (cadence.kind === "derived") for (const input of cadence.inputs) ids.add(input.cadence);
    }
    return found;
  }
}
