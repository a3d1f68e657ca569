// A path in which `*` stands for any part of one name, as in a shell. No other character is special.
import { Refusal, type StorageSession } from "../../extend.ts";

export const MAX_MATCHES = 100_000;

export function isPattern(path: string): boolean {
  return path.includes("*");
}

export function patternFault(path: string): string | undefined {
  if (path.includes("**")) return 'has "**". Write "*" once for each level of folders.';
  const isUnnamed = (name: string): boolean => name === "" || name === "." || name === "..";
  return namesFromStar(path).some(isUnnamed)
    ? 'has "..", "." or an empty name after its "*". Write it without.'
    : undefined;
}

function namesFromStar(path: string): string[] {
  const names = path.split("/");
  return names.slice(names.findIndex(isPattern));
}

export class Pattern {
  /** The full path of the folder in which the search starts, with a slash at its end. */
  readonly folder: string;
  readonly #names: string[];

  /** `full` is `given` as its storage located it. A `*` in the folder that this added is no wildcard. */
  constructor(given: string, full: string) {
    this.#names = namesFromStar(given);
    this.folder = `${full.split("/").slice(0, -this.#names.length).join("/")}/`;
  }

  matches(path: string): boolean {
    if (!path.startsWith(this.folder)) return false;
    const names = path.slice(this.folder.length).split("/");
    return names.length === this.#names.length && names.every((name, at) => nameMatches(this.#names[at] ?? "", name));
  }

  /** The full paths of its files, in order of their characters' codes. */
  async find(session: StorageSession, signal: AbortSignal): Promise<string[]> {
    if (!session.list) {
      throw new Refusal("invalid", "The storage cannot list its files, so it takes no pattern.", {
        fix: "Name one file.",
      });
    }
    let paths = [this.folder];
    for (const [level, wanted] of this.#names.entries()) {
      const wantsFolders = level < this.#names.length - 1;
      const found: string[] = [];
      for (const folder of paths) {
        signal.throwIfAborted();
        for await (const { name, isFolder } of session.list(folder, wanted.split("*")[0] ?? "")) {
          if (isFolder !== wantsFolders || !nameMatches(wanted, name)) continue;
          found.push(`${folder}${name}${isFolder ? "/" : ""}`);
          if (found.length > MAX_MATCHES) throw this.#tooMany();
        }
      }
      paths = found;
    }
    return paths.sort();
  }

  #tooMany(): Refusal {
    return new Refusal("too-large", `${this.folder}${this.#names.join("/")} matches over ${MAX_MATCHES} names.`, {
      fix: "Narrow it, for example to the period's folder.",
    });
  }
}

/** Drafts, locks and uploads that are under way have hidden names, which a `*` at the start leaves out. */
function nameMatches(wanted: string, name: string): boolean {
  const [first = "", ...middle] = wanted.split("*");
  const last = middle.pop();
  if (last === undefined) return name === wanted;
  if (!name.startsWith(first) || (first === "" && name.startsWith(".")) || /^\.\.?$|\//.test(name)) return false;
  let end = first.length;
  for (const part of middle) {
    const at = name.indexOf(part, end);
    if (at < 0) return false;
    end = at + part.length;
  }
  return name.length - last.length >= end && name.endsWith(last);
}
