import type { ManifestDiff } from "./diff-manifests.ts";
import { changeInWords, fieldInWords, listInWords, runsInWords, runTotalsInWords } from "./wording.ts";

const SIGNS = { added: "+", changed: "~", removed: "-", renamed: "~" };

export function renderText(diff: ManifestDiff): string {
  if (diff.changes.length === 0) return "No changes.";
  const changes = diff.changes.flatMap((change) => [
    `${SIGNS[change.change]} ${changeInWords(change)}`,
    ...change.fields.flatMap((field) => {
      const { line, patch } = fieldInWords(field, change.change);
      return [`    ${line}`, ...patch.map((code) => `      ${code}`)];
    }),
  ]);
  return [
    ...changes,
    "",
    `Downstream: ${listInWords(diff.downstream, 100) || "no other task"}`,
    "",
    runTotalsInWords(diff),
    ...runsInWords(diff).map((line) => `    ${line}`),
  ].join("\n");
}
