import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { parse } from "@babel/parser";
import { expect, test } from "vitest";

const root = join(import.meta.dirname, "..");

function exportsOf(file) {
  const { program } = parse(readFileSync(file, "utf8"), { sourceType: "module", plugins: ["typescript"] });
  return program.body.filter(({ type }) => type === "ExportNamedDeclaration");
}

/** Follows re-exports to where a name is declared. Gives that place if no TSDoc comment comes before it. */
function undocumented(file, name) {
  for (const { declaration, specifiers, source, leadingComments = [] } of exportsOf(file)) {
    const passedOn = specifiers.find(({ exported }) => exported.name === name);
    if (passedOn && source) return undocumented(join(dirname(file), source.value), passedOn.local.name);
    const declared = declaration?.declarations?.[0] ?? declaration;
    if (declared?.id.name === name && leadingComments.at(-1)?.value.startsWith("*")) return [];
  }
  return [`${relative(root, file)} ${name}`];
}

test.each(["index.ts", "extend.ts", "testing.ts"])("everything that %s exports has TSDoc", (entry) => {
  const file = join(root, entry);
  const names = exportsOf(file).flatMap(({ specifiers }) => specifiers.map(({ exported }) => exported.name));
  expect(names.length).toBeGreaterThan(10);
  expect(names.flatMap((name) => undocumented(file, name))).toEqual([]);
});
