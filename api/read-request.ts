// Turns a request's query and body into plain values, within limits. Schemas check them afterwards.

import type { Readable } from "node:stream";
import readRawBody, { type RawBodyError } from "raw-body";
import { z } from "zod";
import { membersIn } from "../rules/partitions/partition.ts";
import { Refusal } from "../rules/refusal.ts";

export const MAX_DEPTH = 64;

const UTF8 = new TextDecoder("utf-8", { fatal: true });
const JSON_FIX = `Send JSON, such as -d '{"period":"2027-03-01"}'.`;

/** Gives each parameter the type that its schema wants. An empty one counts as left out. */
export function queryValues(schema: z.ZodObject, parameters: URLSearchParams): Record<string, unknown> {
  const entries = [...new Set(parameters.keys())].flatMap((key) => {
    const texts = parameters.getAll(key).filter((text) => text !== "");
    const wanted: unknown = Object.hasOwn(schema.shape, key) ? schema.shape[key] : undefined;
    return texts.length === 0 ? [] : [[key, typed(wanted, texts)] as const];
  });
  return Object.fromEntries(entries);
}

function typed(schema: unknown, texts: string[]): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return typed(schema.unwrap(), texts);
  if (schema instanceof z.ZodArray) {
    // An owner or a tag may hold a comma; a name or a status may not.
    return texts.flatMap((text) => (z.safeParse(schema.element, text).success ? text : text.split(",")));
  }
  if (schema instanceof z.ZodRecord) return membersIn(texts);
  const [text = ""] = texts;
  if (texts.length > 1) return texts;
  if (schema instanceof z.ZodNumber && /^-?\d+$/.test(text)) return Number(text);
  if (schema instanceof z.ZodBoolean && /^(true|false)$/.test(text)) return text === "true";
  return text;
}

/** Stops reading as soon as the body is known to be over the limit. */
export async function readBytes(stream: Readable, declaredLength: number, mostKiB: number): Promise<Uint8Array> {
  try {
    return await readRawBody(stream, { length: declaredLength, limit: mostKiB * 1024 });
  } catch (error) {
    if ((error as RawBodyError).type !== "entity.too.large")
      throw new Refusal("invalid", `The body could not be read: ${(error as Error).message}.`, {
        fix: "Send it again.",
      });
    throw new Refusal("too-large", `The body is over the limit of ${sizeInWords(mostKiB)} for this route.`, {
      fix: "Send less at a time. For large data, send where it is instead.",
    });
  }
}

export function sizeInWords(kiB: number): string {
  return kiB < 1024 ? `${kiB} KiB` : `${kiB / 1024} MiB`;
}

/** The content type is not looked at, since `curl -d` sends a wrong one. No body is `{}`. */
export function jsonValue(bytes: Uint8Array): unknown {
  let value: unknown;
  try {
    value = JSON.parse(UTF8.decode(bytes).trim() || "{}");
  } catch (error) {
    throw new Refusal("invalid", `The body is not JSON: ${(error as Error).message}.`, { fix: JSON_FIX });
  }
  checkStorable(value, []);
  return value;
}

/** Refuses what would overflow the stack, fail in PostgreSQL, or come back as another value. */
function checkStorable(value: unknown, path: string[]): void {
  const refuse = (fault: string, fix: string): never => {
    throw new Refusal("invalid", `${path.slice(0, 8).join(".") || "The body"} ${fault}.`, {
      field: path.slice(0, 8).join("."),
      fix,
    });
  };
  if (typeof value === "string") {
    if (/[\0\p{Surrogate}]/u.test(value)) refuse("holds a NUL or half of a character", "Send binary data as base64.");
  } else if (typeof value === "number") {
    // A manifest's schemas name such numbers as bounds.
    if (Math.abs(value) > Number.MAX_SAFE_INTEGER && path[0] !== "manifest")
      refuse("is too large a number to be kept exactly", "Send it as a string.");
  } else if (typeof value === "object" && value !== null) {
    if (path.length >= MAX_DEPTH) refuse(`is nested over ${MAX_DEPTH} levels deep`, "Flatten it.");
    for (const key in value) {
      checkStorable(key, path);
      path.push(key);
      checkStorable((value as Record<string, unknown>)[key], path);
      path.pop();
    }
  }
}
