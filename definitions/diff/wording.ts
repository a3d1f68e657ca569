// The sentences that the text and the Markdown of a diff share.
import { structuredPatch } from "diff";
import type { Change, FieldChange } from "./change.ts";
import type { ManifestDiff } from "./diff-manifests.ts";
import { DAYS_AHEAD, type Periods } from "./runs.ts";

const EDITS_COMPARED = 500;

export function listInWords(items: string[], most: number, total = items.length): string {
  const shown = items.slice(0, most);
  return shown.join(", ") + (total > shown.length ? ` and ${total - shown.length} more` : "");
}

export function changeInWords({ kind, name, change, renamedFrom }: Change): string {
  return `${kind} ${name} ${change}${renamedFrom === null ? "" : ` from ${renamedFrom}`}`;
}

/** One line, and for code the lines of a patch to go under it. */
export function fieldInWords(
  { field, before, after }: FieldChange,
  change: Change["change"],
): { line: string; patch: string[] } {
  if (field === "through" && Array.isArray(after)) {
    // Only the first few are known, so they are not counted.
    return { line: `through: ${after.slice(0, 3).join(", ")}${after.length > 3 ? " and more" : ""}`, patch: [] };
  }
  if (field !== "source" && (change === "added" || change === "removed")) {
    return { line: `${field}: ${listInWords([(change === "added" ? after : before) ?? []].flat(), 20)}`, patch: [] };
  }
  if (Array.isArray(before) || Array.isArray(after)) {
    const part = (verb: string, items: string[]): string[] =>
      items.length > 0 ? [`${verb} ${listInWords(items, 20)}`] : [];
    return {
      line: `${field}: ${[...part("gains", [after ?? []].flat()), ...part("loses", [before ?? []].flat())].join("; ")}`,
      patch: [],
    };
  }
  if (field !== "source" && !`${before}${after}`.includes("\n")) {
    return { line: `${field}: ${before || "none"} → ${after || "none"}`, patch: [] };
  }
  const [old, next] = [before, after].map((text) => (text ? `${text}\n` : "")) as [string, string];
  const patch = structuredPatch("", "", old, next, "", "", { context: 2, maxEditLength: EDITS_COMPARED });
  if (!patch) return { line: `${field}: over ${EDITS_COMPARED} lines differ`, patch: [] };
  return {
    line: `${field}:`,
    patch: patch.hunks.flatMap(({ lines }, index) => (index > 0 ? [" …", ...lines] : lines)),
  };
}

export function runTotalsInWords({ runs }: ManifestDiff): string {
  const totals = `${runs.gained} gained, ${runs.lost} lost, ${runs.moved} due at another time`;
  return `Runs in the next ${DAYS_AHEAD} days: ${runs.tasks.length > 0 ? totals : "no change"}`;
}

/** One line for each set of tasks whose runs change alike. */
export function runsInWords({ runs }: ManifestDiff): string[] {
  const part = (verb: string, { count, periods }: Periods): string[] =>
    count > 0 ? [`${count} ${verb} (${listInWords(periods, 3, count)})`] : [];
  const alike = new Map<string, string[]>();
  for (const { task, gained, lost, moved } of runs.tasks) {
    const effect = [...part("gained", gained), ...part("lost", lost), ...part("due at another time", moved)].join("; ");
    const tasks = alike.get(effect) ?? [];
    tasks.push(task);
    alike.set(effect, tasks);
  }
  return [...alike].map(([effect, tasks]) => `${listInWords(tasks, 10)}${tasks.length > 1 ? ", each" : ""}: ${effect}`);
}
