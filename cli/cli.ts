import { resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import colors from "picocolors";
import type { Compiled } from "../definitions/compile/compile.ts";
import type { LoadOptions } from "../definitions/load/load.ts";
import { DefinitionFaults, messageOf } from "../definitions/options/faults.ts";
import { Refusal } from "../rules/refusal.ts";
import { counted, plain, printable } from "./text.ts";

const { stdout, stderr } = process;
const writeOut = stdout.write.bind(stdout);

/** What every command is given: the global options, and the only way to the terminal. */
export class Cli {
  readonly json: boolean;
  /** The project's folder, as an absolute path. */
  project = process.cwd();
  #printedJson = false;

  constructor(json: boolean) {
    this.json = json;
    if (json) divertStdout();
    // The reader has what it wanted, as with `| head`.
    stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? process.exitCode : 1));
    // A worker would log the failure to log, for ever.
    stderr.on("error", () => {});
  }

  useProject(directory = "."): void {
    this.project = resolve(directory);
  }

  /** Loads a project. What its modules print goes to stderr. */
  async load(directory = this.project, options?: LoadOptions): Promise<Compiled> {
    const { loadProject } = await import("../definitions/load/load.ts");
    // In a large project, syntax trees and other short-lived objects can outlive a collection. V8 would then make all
    // later ones in its old generation, which costs a tenth more time and up to half as much memory again.
    setFlagsFromString("--no-allocation-site-pretenuring");
    const restore = divertStdout();
    return loadProject(directory, options).finally(restore);
  }

  /** The command's result: `data` with `--json`, else `text`. */
  print(data: unknown, text: () => string | string[]): void {
    if (this.json) this.#printJson(data, 2);
    else this.say([text()].flat().join("\n"));
  }

  /** The JSON result `{ [key]: items }`, for a list that may be too long for one string. */
  async printJsonList(key: string, items: Iterable<object>): Promise<void> {
    this.#printedJson = true;
    let text = `{ "${key}": [`;
    let separator = "";
    for (const item of items) {
      text += `${separator}\n  ${JSON.stringify(item)}`;
      separator = ",";
      if (text.length < 65_536) continue;
      await new Promise((done) => writeOut(text, done));
      text = "";
    }
    writeOut(`${text}\n] }\n`);
  }

  /** One of a stream of results: with `--json`, one line of JSON each. */
  printItem(data: unknown, text: () => string): void {
    if (this.json) this.#printJson(data, 0);
    else this.say(text());
  }

  /** Text for people. With `--json` it goes to stderr. */
  say(text: string): void {
    if (this.json) this.warn(text);
    else writeOut(`${printable(text)}\n`);
  }

  warn(text: string): void {
    stderr.write(`${printable(text)}\n`);
  }

  /** Prints a failure as a cause and a fix, and makes the exit status 1. */
  fail(error: unknown): void {
    process.exitCode = 1;
    this.warn(failureText(error));
    if (process.env.TIDEGATE_DEBUG && error instanceof Error) this.warn(error.stack ?? "");
    if (this.json && !this.#printedJson) this.#printJson(failureData(error), 2);
  }

  /** Ends the process once all output has left it. */
  async exit(): Promise<never> {
    await Promise.all([new Promise((done) => writeOut("", done)), new Promise((done) => stderr.write("", done))]);
    process.exit();
  }

  #printJson(data: unknown, indent: number): void {
    this.#printedJson = true;
    // JSON escapes the other control characters by itself.
    writeOut(`${JSON.stringify(data ?? null, null, indent).replace(/[\x7f-\x9f]/g, plain)}\n`);
  }
}

function divertStdout(): () => void {
  const { write } = stdout;
  stdout.write = stderr.write.bind(stderr);
  return () => {
    stdout.write = write;
  };
}

export function failureText(error: unknown): string {
  if (error instanceof DefinitionFaults) {
    const lines = error.faults.map(
      ({ file, line, message }) => `${colors.bold(plain(`${file}:${line}`))}  ${plain(message)}`,
    );
    return [...lines, colors.red(`${counted(lines.length, "fault")}.`)].join("\n");
  }
  const cause = `${colors.red("error:")} ${messageOf(error).split("\n").map(plain).join("\n")}`;
  const fix = error instanceof Refusal ? error.fix : "Set TIDEGATE_DEBUG=1 to see where this came from.";
  return fix ? `${cause}\n${fix}` : cause;
}

function failureData(error: unknown): object {
  if (error instanceof DefinitionFaults) {
    return {
      error: { kind: "invalid", message: `The definitions have ${counted(error.faults.length, "fault")}.` },
      faults: error.faults,
    };
  }
  const { kind, fix, field } =
    error instanceof Refusal ? error : { kind: "internal", fix: undefined, field: undefined };
  return { error: { kind, message: messageOf(error), fix, field } };
}
