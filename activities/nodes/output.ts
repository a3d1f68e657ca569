import type { Json } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";

/** The largest output that a node may give, as JSON. */
export const OUTPUT_BYTES = 16 * 1024 * 1024;
const OUTPUT_DEPTH = 100;

/** The refusal of something that is over `OUTPUT_BYTES`. `what` starts the sentence, as in "The answer". */
export function tooLarge(what: string): Refusal {
  return new Refusal("too-large", `${what} is larger than ${OUTPUT_BYTES / 1024 / 1024} MiB.`, {
    fix: "Write the data to a file or a table, and pass on its name.",
  });
}

/** PostgreSQL can store neither a NUL nor half of a surrogate pair. */
const UNSTORABLE = /[\0\p{Cs}]/gu;

export function storable(text: string): string {
  return text.replace(UNSTORABLE, "\ufffd");
}

/** Changes every string in the value, keys included. */
export function mapText(value: Json, change: (text: string) => string): Json {
  if (typeof value === "string") return change(value);
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map((item) => mapText(item, change));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), mapText(item, change)]));
}

/**
 * Copies a value that is JSON, and refuses one that `JSON.stringify` would silently change, naming the path from
 * `root`. Only properties that are `undefined` are left out.
 */
export function toJson(value: unknown, root: string, { datesAsText = false } = {}): Json {
  const path: (string | number)[] = [];
  const holders = new Set<object>();
  let bytes = 0;

  function refuse(fault: string, fix: string): never {
    const steps = path.map((step) =>
      typeof step === "string" && /^[a-z_]\w*$/i.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`,
    );
    throw new Refusal("invalid", `${root}${steps.join("")} ${fault}.`, { fix });
  }

  function spend(more: number): void {
    bytes += more;
    if (bytes > OUTPUT_BYTES) throw tooLarge(root);
  }

  function copyText(text: string): string {
    if (text.length > OUTPUT_BYTES) throw tooLarge(root);
    if (text.search(UNSTORABLE) >= 0) {
      refuse("holds a NUL or half of a surrogate pair, which cannot be stored", "Encode binary data as base64.");
    }
    spend(Buffer.byteLength(JSON.stringify(text)));
    return text;
  }

  function copyAt(step: string | number, item: unknown): Json {
    path.push(step);
    spend(1);
    const copied = copy(item);
    path.pop();
    return copied;
  }

  function copy(item: unknown): Json {
    if (typeof item === "string") return copyText(item);
    if (datesAsText && item instanceof Date) return copyText(item.toISOString());
    if (item === null || typeof item === "boolean" || (typeof item === "number" && Number.isFinite(item))) {
      spend(String(item).length);
      return item;
    }
    if (typeof item !== "object" || !(Array.isArray(item) || isPlain(item))) {
      refuse(`is ${nameOf(item)}, which is not JSON`, fixFor(item));
    }
    if (holders.has(item)) refuse("refers back to an object that holds it", "Leave that reference out.");
    if (holders.size === OUTPUT_DEPTH) refuse(`is nested more than ${OUTPUT_DEPTH} deep`, "Flatten it.");
    holders.add(item);
    const spentBefore = bytes;
    const copied = Array.isArray(item)
      ? Array.from(item, (element, index) => copyAt(index, element))
      : Object.fromEntries(
          Object.entries(item)
            .filter(([, property]) => property !== undefined)
            .map(([key, property]) => {
              spend(1);
              return [copyText(key), copyAt(key, property)];
            }),
        );
    // Each entry has paid for a comma, and the last one's is the closing bracket.
    spend(bytes === spentBefore ? 2 : 1);
    holders.delete(item);
    return copied;
  }

  return copy(value);
}

/** An instance of a user's own class counts, if its fields are all there is to it. */
function isPlain(value: object): boolean {
  const stringifiesItself = "toJSON" in value && typeof value.toJSON === "function";
  return Object.prototype.toString.call(value) === "[object Object]" && !stringifiesItself;
}

function nameOf(value: unknown): string {
  if (typeof value === "number" || value === undefined) return String(value);
  return typeof value === "object" ? `an instance of ${value?.constructor?.name}` : `a ${typeof value}`;
}

function fixFor(value: unknown): string {
  if (value instanceof Date) return "Use its toISOString().";
  if (value instanceof Promise) return "Await it.";
  if (typeof value === "bigint") return "Use its toString().";
  return "Use text, finite numbers, booleans, null, arrays and plain objects.";
}
