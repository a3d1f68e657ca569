import type { ManifestDiff } from "./diff-manifests.ts";

const SHAPES: Record<string, [string, string]> = { task: ["[", "]"], group: ["[[", "]]"], event: ["{{", "}}"] };
const FILLS = { added: "#d1f0d9", changed: "#fff1c2", renamed: "#fff1c2", removed: "#ffd7d5", downstream: "#eef1f4" };

/** A flowchart of the part affected. Empty if the changes reach nothing. */
export function renderMermaid({ graph }: ManifestDiff): string {
  if (graph.vertices.length === 0) return "";
  const vertices = graph.vertices.map(({ kind, name, state }, index) => {
    const [open, close] = SHAPES[kind] ?? ["([", "])"];
    const safe = name.replace(/[^\p{L}\p{M}\p{N}_./-]/gu, (character) => `#${character.codePointAt(0)};`);
    const label = `${kind === "task" ? "" : `${kind} `}${safe}${state === "downstream" ? "" : ` (${state})`}`;
    return `v${index}${open}"${label}"${close}:::${state}`;
  });
  const states = new Set(graph.vertices.map(({ state }) => state));
  return [
    "flowchart LR",
    ...vertices,
    ...(graph.omitted > 0 ? [`more["and ${graph.omitted} more"]`] : []),
    ...graph.edges.map(({ from, to }) => `v${from} --> v${to}`),
    ...[...states].map((state) => `classDef ${state} fill:${FILLS[state]},color:#1f2328`),
  ].join("\n  ");
}
