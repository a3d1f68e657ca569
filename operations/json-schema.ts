// The API holds no user code, so payloads and parameters are checked against the JSON Schema in the manifest.
import { Ajv2020, type ErrorObject, type ValidateFunction } from "ajv/dist/2020.js";
import type { Json, JsonObject } from "../rules/manifest.ts";
import { Refusal } from "../rules/refusal.ts";

// zod writes a pattern beside most formats, and that is what is checked.
const ajv = new Ajv2020({ strict: false, validateFormats: false, addUsedSchema: false, unicodeRegExp: false });
const validators = new WeakMap<JsonObject, ValidateFunction>();

export function validatorOf(schema: JsonObject): ValidateFunction {
  let validate = validators.get(schema);
  if (!validate) {
    validate = ajv.compile(schema);
    ajv.removeSchema(schema);
    validators.set(schema, validate);
  }
  return validate;
}

/** Throws a refusal that names the field, under `root`. */
export function checkAgainst(schema: JsonObject | null, value: Json, root: "payload" | "params"): void {
  const validate = schema && validatorOf(schema);
  if (!validate || validate(value)) return;
  const error = validate.errors?.at(-1) as ErrorObject;
  const { missingProperty, additionalProperty, allowedValues } = error.params;
  const path = error.instancePath
    .split("/")
    .slice(1)
    .map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));
  const field = [root, ...path, missingProperty ?? additionalProperty ?? []].flat().join(".");
  const rule = missingProperty ? "is required" : additionalProperty ? "is not a known field" : error.message;
  const choices = allowedValues ? `: ${allowedValues.map((each: Json) => JSON.stringify(each)).join(", ")}` : "";
  throw new Refusal("invalid", `${field} ${rule}${choices}.`, { field });
}
