// The project's `.env`, for `dev` and `run --local`.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { DefinitionFaults, type Fault } from "../definitions/options/faults.ts";
import { isOwnSetting } from "../rules/own-settings.ts";
import type { Cli } from "./cli.ts";

export const ENV_FILE = ".env";
const MAX_BYTES = 1024 * 1024;
const ENTRY = /[ \t]*(?:export[ \t]+)?([a-z_][\w.-]*)[ \t]*=[ \t]*("[^"]*"|'[^']*'|`[^`]*`|[^\n]*)([^\n]*)/iy;

/** What the last call set, which the next may change or remove. */
const fromFile = new Set<string>();

/** Sets the variables that the shell has not. Throws `DefinitionFaults`, and then changes nothing. */
export function useEnvFile(cli: Pick<Cli, "project" | "warn">): void {
  const variables = parseEnvFile(textOf(join(cli.project, ENV_FILE)));
  for (const name of fromFile) delete process.env[name];
  fromFile.clear();
  // A project's `.env` often holds an application's DATABASE_URL, or production's addresses for Compose.
  const ignored = [...variables.keys()].filter(isOwnSetting);
  if (ignored.length > 0)
    cli.warn(`Ignored in .env: ${ignored.join(", ")}. Tidegate's own settings come from the shell.`);
  for (const [name, value] of variables) {
    if (isOwnSetting(name)) continue;
    if (process.env[name] === undefined) {
      process.env[name] = value;
      fromFile.add(name);
    } else if (process.env[name] !== value) cli.warn(`${name} is set in the shell, so its value in .env is not used.`);
  }
}

function textOf(path: string): string {
  const file = statSync(path, { throwIfNoEntry: false });
  // Python's virtual environments are often a folder of this name.
  if (!file?.isFile()) return "";
  const refuse = (message: string): Error => new DefinitionFaults([{ file: ENV_FILE, line: 1, message }]);
  if (file.size > MAX_BYTES) throw refuse("it is over the limit of 1 MiB.");
  const bytes = readFileSync(path);
  // PowerShell's `>` writes UTF-16.
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  const text = new TextDecoder(encoding).decode(bytes);
  if (/[\0\uFFFD]/.test(text)) throw refuse("it is not UTF-8 text. Save it as UTF-8.");
  return text;
}

/**
 * `parseEnv` is given one entry at a time. Given a whole file, it joins a stray line or an indented comment to the next
 * name, and reports nothing. No message quotes a value.
 */
export function parseEnvFile(given: string): Map<string, string> {
  const text = given.replace(/\r\n?/g, "\n");
  const variables = new Map<string, string>();
  const faults: Fault[] = [];
  let line = 1;
  for (let position = 0; position < text.length; ) {
    ENTRY.lastIndex = position;
    const lineEnd = text.indexOf("\n", position);
    const [whole = text.slice(position, lineEnd < 0 ? undefined : lineEnd), name, value = "", rest = ""] =
      ENTRY.exec(text) ?? [];
    const fault = (message: string): number => faults.push({ file: ENV_FILE, line, message });
    if (name !== undefined) {
      const written = isQuoted(value) ? value : value.replace(/(^|[ \t])#([ \t].*)?$|[ \t]#.*/, "").trim();
      const doubt = doubtAbout(written, rest);
      if (doubt) fault(`the value of ${name} ${doubt}`);
      variables.set(name, (parseEnv(`VALUE=${written}\n`) as { VALUE?: string }).VALUE ?? "");
    } else if (!/^\s*(#|$)/.test(whole)) fault("this line is neither NAME=value nor a comment.");
    position += whole.length + 1;
    line += whole.split("\n").length;
  }
  if (faults.length > 0) throw new DefinitionFaults(faults);
  return variables;
}

function isQuoted(value: string): boolean {
  return /^("[^"]*"|'[^']*'|`[^`]*`)$/.test(value);
}

/** Other programs that read such files differ on each of these, so any reading would be a guess. */
function doubtAbout(value: string, rest: string): string | undefined {
  if (!/^\s*(#|$)/.test(rest)) return "goes on after its closing quote. Put it in another kind of quotes.";
  if (!isQuoted(value) && /^["'`]/.test(value)) return "has no closing quote.";
  if (!isQuoted(value) && value.includes("#")) return "has a #, which would begin a comment. Put it in single quotes.";
  if (!value.startsWith("'") && /\$\{\w/.test(value)) {
    return "names another variable, which is not filled in. Write it out, or put it in single quotes to keep it so.";
  }
  return undefined;
}
