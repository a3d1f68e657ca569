// A cursor reads the rows just below its mark again, to find late ones. Their digests tell which were loaded before.
import { createHash } from "node:crypto";
import { stringifyJson } from "../../../../extend.ts";
import type { Row } from "../declare-steps.ts";

const DIGEST_LENGTH = 11;
const FIRST_PRUNE = 20_000;

/** A position, or `null` for the rows that have none. */
export type Place = bigint | null;

export function digestOf(row: Row, columns: string[] | undefined): string {
  const identity = columns ? Object.fromEntries(columns.map((name) => [name, row[name]])) : row;
  return createHash("sha256").update(stringifyJson(identity)).digest("base64").slice(0, DIGEST_LENGTH);
}

/** The rows that earlier runs loaded. Each can be matched once, since a table may hold equal rows. */
export class EarlierRows {
  readonly #digests: Map<Place, string>;
  readonly #unmatched = new Map<Place, Map<string, number>>();

  constructor(saved: Record<string, string>) {
    this.#digests = new Map(Object.entries(saved).map(([at, digests]) => [at === "null" ? null : BigInt(at), digests]));
  }

  get digests(): ReadonlyMap<Place, string> {
    return this.#digests;
  }

  match(place: Place, digest: string): boolean {
    if (!this.#digests.has(place)) return false;
    const unmatched = this.#unmatchedAt(place);
    const count = unmatched.get(digest) ?? 0;
    if (count > 1) unmatched.set(digest, count - 1);
    else unmatched.delete(digest);
    return count > 0;
  }

  countUnmatched(place: Place): number {
    return [...this.#unmatchedAt(place).values()].reduce((sum, count) => sum + count, 0);
  }

  #unmatchedAt(place: Place): Map<string, number> {
    const known = this.#unmatched.get(place);
    if (known) return known;
    const counts = new Map<string, number>();
    const digests = this.#digests.get(place) ?? "";
    for (let at = 0; at < digests.length; at += DIGEST_LENGTH) {
      const digest = digests.slice(at, at + DIGEST_LENGTH);
      counts.set(digest, (counts.get(digest) ?? 0) + 1);
    }
    this.#unmatched.set(place, counts);
    return counts;
  }
}

/** The rows of this read that the next one will meet again. It holds at most about twice `maxRows`. */
export class SeenRows {
  readonly #digests = new Map<Place, string>();
  #count = 0;
  #pruneAt = FIRST_PRUNE;
  /** The highest position whose rows were too many to keep. */
  #forgotten: bigint | number = Number.NEGATIVE_INFINITY;

  readonly #maxRows: number;

  constructor(maxRows: number) {
    this.#maxRows = maxRows;
  }

  /** `floor` is where the next read starts, as far as is known yet. It only rises. */
  add(place: Place, digests: string, floor: bigint | undefined): void {
    this.#digests.set(place, (this.#digests.get(place) ?? "") + digests);
    this.#count += digests.length / DIGEST_LENGTH;
    if (this.#count >= this.#pruneAt) this.#prune(floor);
  }

  /** A read that stops at a period's end has not met the rows above it, which must stay known. */
  finish(earlier: EarlierRows, floor: bigint | undefined): { seen: Record<string, string>; isWhole: boolean } {
    for (const [place, digests] of earlier.digests) {
      if (place !== null && place > this.#forgotten && !this.#digests.has(place)) this.add(place, digests, floor);
    }
    this.#prune(floor);
    const isWhole = this.#forgotten === Number.NEGATIVE_INFINITY || (floor !== undefined && this.#forgotten < floor);
    return { seen: Object.fromEntries([...this.#digests].map(([place, all]) => [String(place), all])), isWhole };
  }

  #prune(floor: bigint | undefined): void {
    for (const [place, digests] of this.#digests) {
      if (place === null || floor === undefined || place >= floor) continue;
      this.#digests.delete(place);
      this.#count -= digests.length / DIGEST_LENGTH;
    }
    if (this.#count > this.#maxRows) this.#forgetAll();
    this.#pruneAt = this.#count * 2 + FIRST_PRUNE;
  }

  #forgetAll(): void {
    for (const place of this.#digests.keys()) {
      // Rows without a position are read by every run.
      const height = place ?? Number.POSITIVE_INFINITY;
      if (height > this.#forgotten) this.#forgotten = height;
    }
    this.#digests.clear();
    this.#count = 0;
  }
}
