// A form drawn from the JSON Schema of a task's parameters or an event's payload. The server checks what it gives.

import type { Json, JsonObject } from "../../rules/manifest.ts";
import { type Field, parsedJson, type Typed } from "./action.ts";

export interface Form {
  fields: Field[];
  /** `undefined` if nothing was typed, so that the default holds. Throws if what was typed cannot be read. */
  read(typed: Typed): Json | undefined;
}

/** Past these, a value is typed as JSON. */
const MAX_DEPTH = 3;
const MAX_PROPERTIES = 50;
const NUMBER = /^[+-]?(\d+(\.\d+)?|\.\d+)(e[+-]?\d+)?$/i;

interface Place {
  /** The name of the field that takes all of it as JSON. It starts the names of the others. */
  root: string;
  path: string[];
  required: boolean;
}

/** A field for each property, or `undefined` if the schema is not that of an object with some. */
export function formOf(schema: JsonObject | null | undefined, root: string): Form | undefined {
  return schema ? objectForm(schema, { root, path: [], required: true }) : undefined;
}

/** What a form cannot say, such as `null` or an empty text, is typed as JSON. That replaces the form's own fields. */
export function withJson(fromForm: Json | undefined, label: string, text: string | undefined): Json | undefined {
  const given = parsedJson<Json>(label, text);
  if (given === undefined) return fromForm;
  return isObject(fromForm) && isObject(given) ? { ...fromForm, ...given } : given;
}

function objectForm(schema: JsonObject, { root, path, required }: Place): Form | undefined {
  const properties = isObject(schema.properties) ? Object.entries(schema.properties) : [];
  if (properties.length === 0 || properties.length > MAX_PROPERTIES || path.length >= MAX_DEPTH) return undefined;
  const needed = Array.isArray(schema.required) ? schema.required : [];
  const parts = properties.map(([key, own]) => {
    const place = { root, path: [...path, key], required: required && needed.includes(key) };
    return { key, ...propertyForm(isObject(own) ? own : {}, place) };
  });
  return {
    fields: parts.flatMap(({ fields }) => fields),
    read(typed) {
      const given = parts.map(({ key, read }) => [key, read(typed)]).filter(([, value]) => value !== undefined);
      return given.length > 0 || required ? Object.fromEntries(given) : undefined;
    },
  };
}

function propertyForm(declared: JsonObject, place: Place): Form {
  const { schema, isNullable } = withoutNull(declared);
  const isNeeded = place.required && !("default" in schema);
  // A default is for the whole object, so filling in one of its fields would silently drop the others.
  const nested = "default" in schema ? undefined : objectForm(schema, { ...place, required: isNeeded && !isNullable });
  const whenEmpty = !isNeeded ? undefined : isNullable ? null : isEmptyListAllowed(schema) ? [] : undefined;
  if (nested) return { fields: nested.fields, read: (typed) => nested.read(typed) ?? whenEmpty };

  const name = `${place.root} ${JSON.stringify(place.path)}`;
  const label = typeof schema.title === "string" ? schema.title : place.path.join(".");
  const required = isNeeded && whenEmpty === undefined;
  const unset = "default" in schema ? `Default: ${inWords(schema.default as Json)}` : required ? "" : "Optional";
  const { parse, hint, choices, ...look } = controlFor(schema, label);
  const hints = [schema.description, hint, look.kind === "date" && unset].filter(
    (each) => typeof each === "string" && each !== "",
  );
  const field: Field = {
    name,
    label,
    required,
    unless: place.root,
    placeholder: unset,
    hint: hints.join(" "),
    ...look,
  };
  return {
    fields: [choices ? { ...field, choices: [["", unset], ...choices] } : field],
    read: ({ [name]: text }) => (text === undefined ? whenEmpty : parse(text)),
  };
}

type Control = Pick<Field, "kind" | "choices" | "hint"> & { parse(text: string): Json };

function controlFor(schema: JsonObject, label: string): Control {
  const values = valuesOf(schema);
  if (values) {
    const choices = values.map((value): [string, string] => [JSON.stringify(value), inWords(value)]);
    return { kind: "select", choices, parse: JSON.parse };
  }
  const scalar = scalarParser(schema, label);
  if (scalar) return { ...(schema.format === "date" && { kind: "date" }), parse: scalar };
  const items = schema.type === "array" && !schema.prefixItems && isObject(schema.items) ? schema.items : {};
  const item = scalarParser(items, label);
  if (!item) return { kind: "lines", hint: "As JSON.", parse: (text) => parsedJson<Json>(label, text) as Json };
  const among = valuesOf(items)?.map(inWords).join(", ");
  return {
    kind: "lines",
    hint: among ? `One on each line, of: ${among}.` : "One on each line.",
    parse: (text) =>
      text
        .split("\n")
        .map((line) => line.trim())
        .filter((line) => line !== "")
        .map(item),
  };
}

/** Numbers are typed as text, since a browser's own field reads what it cannot understand as nothing. */
function scalarParser({ type }: JsonObject, label: string): ((text: string) => Json) | undefined {
  if (type === "string") return (text) => text;
  if (type !== "number" && type !== "integer") return undefined;
  return (text) => {
    if (!NUMBER.test(text)) throw new Error(`${label} must be a number such as 1200 or 0.5, not "${text}".`);
    if (Math.abs(Number(text)) > Number.MAX_SAFE_INTEGER) throw new Error(`${label} is too large to be kept exactly.`);
    return Number(text);
  };
}

function valuesOf(schema: JsonObject): Json[] | undefined {
  if (Array.isArray(schema.enum)) return schema.enum;
  if ("const" in schema) return [schema.const as Json];
  if (schema.type === "boolean") return [true, false];
  const options = schema.anyOf ?? schema.oneOf;
  const each = Array.isArray(options) ? options.map((option) => (isObject(option) ? valuesOf(option) : undefined)) : [];
  return each.length > 0 && each.every((values) => values !== undefined) ? each.flat() : undefined;
}

function withoutNull(schema: JsonObject): { schema: JsonObject; isNullable: boolean } {
  const { anyOf, ...rest } = schema;
  if (Array.isArray(schema.type) && schema.type.length === 2 && schema.type.includes("null"))
    return { schema: { ...schema, type: schema.type.find((type) => type !== "null") as Json }, isNullable: true };
  const options = Array.isArray(anyOf) && anyOf.length === 2 ? anyOf.filter(isObject) : [];
  const [only, ...more] = options.filter(({ type }) => type !== "null");
  const isNullable = options.length === 2 && only !== undefined && more.length === 0;
  return { schema: isNullable ? { ...only, ...rest } : schema, isNullable };
}

function isEmptyListAllowed({ type, minItems, prefixItems }: JsonObject): boolean {
  return type === "array" && !minItems && !prefixItems;
}

function inWords(value: Json): string {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return typeof value === "string" && value !== "" ? value : JSON.stringify(value);
}

function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
