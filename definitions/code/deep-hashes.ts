import { digest } from "../../rules/deploy/digest.ts";
import type { CodeSpec } from "../../rules/manifest.ts";

interface Visit {
  piece: CodeSpec;
  /** Its place in the list of open pieces, and the earliest such place that it leads back to. */
  place: number;
  earliest: number;
  next: number;
}

/**
 * For each piece, by name, a hash of it and of all that it reaches. Pieces that use each other share one, so this finds
 * the strongly connected components, by Tarjan's method, in time linear in the pieces and their links.
 */
export function deepHashes(pieces: CodeSpec[]): Map<string, string> {
  const byName = new Map(pieces.map((piece) => [piece.name, piece]));
  const hashes = new Map<string, string>();
  const visits = new Map<string, Visit>();
  const open: CodeSpec[] = [];
  const path: Visit[] = [];
  const enter = (piece: CodeSpec): void => {
    const visit = { piece, place: open.length, earliest: open.length, next: 0 };
    open.push(piece);
    visits.set(piece.name, visit);
    path.push(visit);
  };
  const close = (members: CodeSpec[]): void => {
    const own = members.map(({ name, hash }) => `${hash} ${name}`).sort();
    const used = members.flatMap(({ uses }) => uses.flatMap((name) => hashes.get(name) ?? [])).sort();
    const hash = digest([own, used]);
    for (const { name } of members) hashes.set(name, hash);
  };

  for (const start of pieces) {
    if (!visits.has(start.name)) enter(start);
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const name = visit.piece.uses[visit.next];
      if (name === undefined) {
        path.pop();
        if (visit.earliest === visit.place) close(open.splice(visit.place));
        continue;
      }
      const used = visits.get(name);
      if (!used) {
        // The link is looked at again once that piece has been walked.
        enter(byName.get(name) as CodeSpec);
        continue;
      }
      if (!hashes.has(name)) visit.earliest = Math.min(visit.earliest, used.earliest);
      visit.next += 1;
    }
  }
  return hashes;
}
