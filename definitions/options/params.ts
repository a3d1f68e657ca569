import type { Json, JsonObject, TaskSpec } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";
import { checkAgainst } from "./json-schema.ts";
import { didYouMean } from "./suggest.ts";

/** `inherited` are those of the run that is retried. A deploy may have dropped some, so their names are not checked. */
export function checkParams(
  { name, params: schema }: Pick<TaskSpec, "name" | "params">,
  given: JsonObject = {},
  inherited: JsonObject = {},
): void {
  checkParamNames({ name, params: schema }, given);
  checkAgainst(schema, { ...inherited, ...given }, "params");
}

/** `z.object` drops the fields that it does not know, so a misspelt parameter would run with the default. */
export function checkParamNames({ name, params }: Pick<TaskSpec, "name" | "params">, given: JsonObject = {}): void {
  refuseUnknown(name, params ?? { properties: {} }, given, []);
}

function refuseUnknown(task: string, schema: Json | undefined, value: Json, path: string[]): void {
  if (!isObject(schema)) return;
  if (Array.isArray(value))
    for (const [index, item] of value.entries()) refuseUnknown(task, schema.items, item, [...path, String(index)]);
  const { properties, additionalProperties } = schema;
  if (!isObject(value) || !isObject(properties)) return;
  for (const [key, item] of Object.entries(value)) {
    if (Object.hasOwn(properties, key)) refuseUnknown(task, properties[key], item, [...path, key]);
    else if (!additionalProperties) throw unknown(task, path, key.slice(0, 100), Object.keys(properties));
  }
}

function unknown(task: string, path: string[], key: string, known: string[]): Refusal {
  const name = [...path, key].join(".");
  return new Refusal("invalid", `Task "${task}" has no parameter "${name}".${didYouMean(key, known)}`, {
    field: `params.${name}`,
    fix: known.length > 0 ? `It takes ${known.join(", ")}.` : "Leave it out, or declare it in the task's params.",
  });
}

function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
