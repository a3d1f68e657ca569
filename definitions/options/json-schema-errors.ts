import type { AnySchemaObject, ErrorObject } from "ajv/dist/2020.js";
import {
  type BrokenRule,
  formatRule,
  literal,
  maximumRule,
  minimumRule,
  mustBe,
  typeInWords,
  unionRule,
} from "./rule-words.ts";

/**
 * Takes the last error off the list, with those that explain it. Ajv stops at a schema's first error, so a union's
 * error comes after one error for each of its forms.
 */
export function takeBrokenRule(errors: ErrorObject[], root: string): BrokenRule {
  const error = errors.pop() as ErrorObject;
  const { keyword, params, parentSchema } = error;
  // A value of the wrong type is also reported as none of the choices.
  const earlier = errors.at(-1);
  if (keyword !== "type" && earlier?.keyword === "type" && earlier.parentSchema === parentSchema) errors.pop();
  const steps = error.instancePath.split("/").slice(1);
  const path = [root, ...steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"))];
  switch (keyword) {
    case "required":
      return { path: [...path, params.missingProperty], rule: "is required" };
    case "additionalProperties":
      return { path: [...path, params.additionalProperty], rule: "is not a known field" };
    case "propertyNames":
      errors.pop();
      return { path: [...path, params.propertyName], rule: "is not a valid key" };
    case "type":
    case "const":
    case "enum":
      return mustBe(path, choicesOf(parentSchema) ?? [params.type].flat().map(typeInWords));
    case "minimum":
    case "exclusiveMinimum":
      return { path, rule: minimumRule("number", params.limit, keyword === "minimum") };
    case "maximum":
    case "exclusiveMaximum":
      return { path, rule: maximumRule("number", params.limit, keyword === "maximum") };
    case "minLength":
    case "minItems":
      return { path, rule: minimumRule(parentSchema?.type, params.limit) };
    case "maxLength":
    case "maxItems":
      return { path, rule: maximumRule(parentSchema?.type, params.limit) };
    case "multipleOf":
      return { path, rule: `must be a multiple of ${params.multipleOf}` };
    case "pattern":
      return { path, rule: formatRule(parentSchema?.format, params.pattern) };
    case "anyOf":
    case "oneOf": {
      if (params.passingSchemas) return { path, rule: "must fit exactly one of its forms" };
      const forms = error.schema as AnySchemaObject[];
      const broken = forms.flatMap(() => (errors.length > 0 ? takeBrokenRule(errors, root) : [])).reverse();
      return taggedRule(path, forms, broken, error.data) ?? unionRule(path, broken);
    }
    default:
      return { path, rule: error.message ?? "is not valid" };
  }
}

function choicesOf(schema: AnySchemaObject | undefined): string[] | undefined {
  return schema?.const === undefined ? schema?.enum?.map(literal) : [literal(schema.const)];
}

/** Where one field tells the forms apart, only the form that it names matters. */
function taggedRule(
  path: string[],
  forms: AnySchemaObject[],
  broken: BrokenRule[],
  value: unknown,
): BrokenRule | undefined {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return undefined;
  for (const key of Object.keys(forms[0]?.properties ?? {})) {
    const tags = forms.map((form) => choicesOf(form.properties?.[key]) ?? []);
    const all = tags.flat();
    if (tags.some((each) => each.length === 0) || new Set(all).size < all.length) continue;
    const given = literal((value as Record<string, unknown>)[key]);
    return broken[tags.findIndex((each) => each.includes(given))] ?? mustBe([...path, key], all);
  }
  return undefined;
}
