// The API holds no user code, so payloads and parameters are checked against the JSON Schema in the manifest.

import { createContext, Script } from "node:vm";
import { Ajv2020, type ValidateFunction } from "ajv/dist/2020.js";
import type { Json, JsonObject } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";
import { takeBrokenRule } from "./json-schema-errors.ts";
import { inWords } from "./rule-words.ts";

// zod writes a pattern beside most formats, and that is what is checked.
const ajv = new Ajv2020({
  strict: false,
  validateFormats: false,
  addUsedSchema: false,
  unicodeRegExp: false,
  verbose: true,
});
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

const MAX_CHECK_MS = 300;
const CALL = new Script("check()");
const context = createContext();
const mayBeSlow = new WeakMap<JsonObject, boolean>();

/** A pattern can backtrack for years, and `uniqueItems` compares every pair. Only `vm` can interrupt those. */
function isValid(schema: JsonObject, value: Json, root: string): boolean {
  const validate = validatorOf(schema);
  if (!mayBeSlow.has(schema)) mayBeSlow.set(schema, /"(pattern|uniqueItems|\$ref)/.test(JSON.stringify(schema)));
  if (!mayBeSlow.get(schema)) return validate(value);
  context.check = (): boolean => validate(value);
  try {
    return CALL.runInContext(context, { timeout: MAX_CHECK_MS });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new Refusal("too-large", `Checking ${root} against its schema took over ${MAX_CHECK_MS} ms.`, {
      field: root,
      fix: "Send a smaller value, or simplify the schema's patterns.",
    });
  } finally {
    context.check = undefined;
  }
}

/** Throws a refusal that names the field, under `root`. */
export function checkAgainst(schema: JsonObject | null, value: Json, root: "payload" | "params"): void {
  if (!schema || isValid(schema, value, root)) return;
  const broken = takeBrokenRule([...(validatorOf(schema).errors ?? [])], root);
  throw new Refusal("invalid", `${inWords(broken)}.`, { field: broken.path.join(".") });
}
