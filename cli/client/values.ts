// Reads what is typed on the command line, or named there.
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { InvalidArgumentError } from "commander";
import type { Json } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";
import { instant } from "../arguments.ts";

/** An option that may be given several times. */
export function repeated(text: string, before: string[] = []): string[] {
  if (text === "") throw new InvalidArgumentError("It is empty.");
  return [...before, text];
}

/** The same, for values that hold no comma, so that one may stand between them. */
export function listed(text: string, before: string[] = []): string[] {
  return text.split(",").reduce((all, each) => repeated(each.trim(), all), before);
}

export function isoInstant(text: string): string {
  return new Date(instant(text)).toISOString();
}

export function json(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError(`It is not JSON. Quote it, as in '{"rows": 12}'.`);
  }
}

/** Gathers repeated `NAME=VALUE` options. */
export function assignments(text: string, before: Record<string, string> = {}): Record<string, string> {
  const sign = text.indexOf("=");
  if (sign < 1) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  return { ...before, [text.slice(0, sign)]: text.slice(sign + 1) };
}

/** A file's bytes; "-" is standard input. */
export function readInput(path: string): Promise<Uint8Array> {
  return (path === "-" ? buffer(process.stdin) : readFile(path)).catch(({ code }: NodeJS.ErrnoException) => {
    throw new Refusal("not-found", `${path} cannot be read (${code}).`, { fix: "Check the path." });
  });
}
