import type { ReasonView } from "../../operations/queries/shapes/runs.ts";
import { plain } from "../text.ts";
import { fullName } from "./views.ts";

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

/** A fix with its subject as PROJECT/NAME, which means the same everywhere and is never read as an option. */
export function withFullName(fix: string, subject: { project: string; name: string }): string {
  const words = fix.split(" ");
  const dashes = words.indexOf("--");
  const at = dashes >= 0 ? dashes + 1 : words[1] === "event" ? 3 : 2;
  if (words[at] !== subject.name) return fix;
  return words
    .with(at, fullName(subject))
    .filter((word) => word !== "--")
    .join(" ");
}
