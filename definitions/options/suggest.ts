import { distance } from "fastest-levenshtein";

/** ` Did you mean "x"?` if one of the candidates is close, and otherwise nothing. */
export function didYouMean(given: string, candidates: Iterable<string>): string {
  const wanted = given.slice(0, 100).toLowerCase();
  let best = { candidate: "", edits: Math.max(2, Math.ceil(wanted.length / 3)) + 0.5 };
  for (const candidate of candidates) {
    const lower = candidate.toLowerCase();
    // "Shanghai" for "Asia/Shanghai", and "monday" for "mon".
    const part = lower.endsWith(`/${wanted}`) || (lower.length > 2 && wanted.startsWith(lower));
    const edits = Math.min(distance(wanted, lower), part ? 1.5 : Number.POSITIVE_INFINITY);
    if (edits < best.edits && edits < lower.length) best = { candidate, edits };
  }
  return best.candidate === "" ? "" : ` Did you mean "${best.candidate}"?`;
}
