import type { ReasonView } from "../../operations/queries/shapes/runs.ts";
import { plain } from "../text.ts";

/** A reason and its causes, as a tree. */
export function reasonLines({ summary, because, omitted }: ReasonView): string[] {
  const branches = [
    ...because.map(reasonLines),
    ...(omitted > 0 && because.length > 0 ? [[`and ${omitted} more`]] : []),
  ];
  return [plain(summary), ...treeLines(branches)];
}

/** Hangs branches, each of several lines, under whatever was printed before. */
export function treeLines(branches: string[][]): string[] {
  return branches.flatMap((lines, index) => {
    const [fork, stem] = index === branches.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
    return lines.map((line, row) => (row === 0 ? fork : stem) + line);
  });
}
