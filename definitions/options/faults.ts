import { relative, sep } from "node:path";

export interface Fault {
  /** From the project's root, with forward slashes. */
  file: string;
  line: number;
  message: string;
}

/** Takes what is wrong with one declaration; the caller adds which one, and where. */
export type Report = (message: string) => void;

/** Everything that is wrong with a project's declarations, in file order. */
export class DefinitionFaults extends Error {
  override readonly name = "DefinitionFaults";
  readonly faults: Fault[];

  constructor(faults: Fault[]) {
    const ordered = faults.toSorted((a, b) => compareText(a.file, b.file) || a.line - b.line);
    const byText = new Map(ordered.map((fault) => [`${fault.file}:${fault.line}  ${fault.message}`, fault]));
    super([...byText.keys()].join("\n"));
    this.faults = [...byText.values()];
  }
}

/** An order that does not depend on the host's locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function projectPath(root: string, file: string): string {
  return relative(root, file).split(sep).join("/");
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
