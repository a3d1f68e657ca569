import type { Change } from "./change.ts";
import type { ManifestDiff } from "./diff-manifests.ts";
import { renderMermaid } from "./render-mermaid.ts";
import { changeInWords, fieldInWords, listInWords, runsInWords, runTotalsInWords } from "./wording.ts";

// With the graph and the downstream list, these keep within the 65,536 characters of a GitHub comment.
const CHANGES_LENGTH = 28_000;
const RUNS_LENGTH = 8000;
const PATCH_LINES = 60;

export function renderMarkdown(diff: ManifestDiff): string {
  const title = `## Tidegate: ${escaped(diff.project)}`;
  if (diff.changes.length === 0) return `${title}\n\nNo changes.`;
  const graph = renderMermaid(diff);
  return [
    title,
    `### Changes (${diff.changes.length})`,
    bullets(diff.changes, changeItem, CHANGES_LENGTH),
    `### Downstream (${diff.downstream.length})`,
    escaped(listInWords(diff.downstream, 100)) || "No other task.",
    `### ${runTotalsInWords(diff)}`,
    bullets(runsInWords(diff), escaped, RUNS_LENGTH),
    graph && `### The part affected\n\n\`\`\`mermaid\n${graph}\n\`\`\``,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function bullets<Item>(items: Item[], render: (item: Item) => string, length: number): string {
  const lines: string[] = [];
  let left = length;
  for (const item of items) {
    const line = `- ${render(item)}`;
    left -= line.length + 1;
    if (left < 0) return [...lines, `- and ${items.length - lines.length} more, which \`--json\` lists`].join("\n");
    lines.push(line);
  }
  return lines.join("\n");
}

function changeItem(change: Change): string {
  const fields = change.fields.flatMap((field) => {
    const { line, patch } = fieldInWords(field, change.change);
    return [`  - ${escaped(line)}`, ...fenced(patch).map((code) => `    ${code}`)];
  });
  return [`**${escaped(changeInWords(change))}**`, ...fields].join("\n");
}

/** Each line of a patch starts with a sign or a space, so only a longer fence is needed to keep it inside. */
function fenced(patch: string[]): string[] {
  if (patch.length === 0) return [];
  const lines = patch.slice(0, PATCH_LINES).map((line) => line.slice(0, 200).replaceAll("\r", " "));
  const longest = Math.max(2, ...(lines.join("\n").match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longest + 1);
  return [`${fence}diff`, ...lines, ...(patch.length > PATCH_LINES ? [" …"] : []), fence];
}

/** Users' text stays text: no markup, HTML, links or mentions. */
function escaped(text: string): string {
  return text
    .replace(/[\r\n]+/g, " ")
    .replace(/[\\`*_[\]<>&~|$#!]/g, "\\$&")
    .replace(/@|:(?=\/\/)|(?<=www)\./g, "$&&#8203;");
}
