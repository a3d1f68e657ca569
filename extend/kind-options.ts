// Checks of what an extension's author wrote. They throw at once, since no project can work around them.
import { z } from "zod";
import { NOT_A_NAME, nameSchema } from "../rules/manifest/values.ts";

export function checkKindName(definer: string, name: unknown): void {
  if (!nameSchema.safeParse(name).success) throw new TypeError(`${definer}: ${JSON.stringify(name)} ${NOT_A_NAME}`);
}

/** Makes an object's schema refuse unknown keys, as it would otherwise drop a misspelt option without a word. */
export function strictOptions<Settings>(
  subject: string,
  schema: z.ZodType<Settings>,
  reserved: readonly string[],
): z.ZodType<Settings> {
  if (!(schema instanceof z.ZodType)) throw new TypeError(`${subject} needs options: a zod 4 schema, as z.object({}).`);
  if (!(schema instanceof z.ZodObject)) return schema;
  const taken = reserved.find((key) => Object.hasOwn(schema.shape, key));
  if (taken) throw new TypeError(`${subject} has an option "${taken}", which Tidegate reads itself. Rename it.`);
  return (schema.def.catchall ? schema : schema.strict()) as z.ZodType as z.ZodType<Settings>;
}
