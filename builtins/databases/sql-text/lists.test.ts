import fc from "fast-check";
import Database from "libsql";
import { expect, test } from "vitest";
import { defineDatabase, statementText } from "../../../extend.ts";
import { bindValues } from "./lists.ts";
import { splitScript } from "./split.ts";

const { dialect } = defineDatabase({ name: "standard", urlPrefixes: [], urlExample: "", load: undefined });

test("lists match what includes() would, however the conditions are spaced", () => {
  const ids = [0, 1, 2, 3, 4];
  const database = new Database(":memory:");
  database.exec(`create table t (id); insert into t values (${ids.join("), (")})`);
  const gap = fc.constantFrom(" ", "\n\t", "/* not in ( */", " -- :x) in (\n");
  const condition = fc.record({
    isNegated: fc.boolean(),
    list: fc.subarray(ids),
    depth: fc.integer({ min: 1, max: 2 }),
    gap,
  });
  const property = fc.property(fc.array(condition, { minLength: 1, maxLength: 3 }), (conditions) => {
    const texts = conditions.map(({ isNegated, depth, gap }) =>
      ["id", isNegated ? "NOT" : "", "in", "(".repeat(depth), ":list", ")".repeat(depth)].join(gap),
    );
    const [statement] = splitScript(`select id from t where 'in (' <> '' and (${texts.join(" and ")})`, dialect);
    const bound = bindValues(
      statement,
      conditions.map(({ list }) => list),
      dialect,
    );
    const rows = database.prepare(statementText(bound, () => "?")).all(bound.values);
    const expected = ids.filter((id) => conditions.every(({ isNegated, list }) => list.includes(id) !== isNegated));
    expect(rows.map(({ id }) => id)).toEqual(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each(["id = any(:ids)", "id in (select unnest(:ids))", "n in (1, cardinality(:ids))", "margin(:ids) > 0"])(
  "an array stays one value in %s",
  (condition) => {
    const [statement] = splitScript(`select ${condition}`, dialect);
    expect(bindValues(statement, [[1, 2]], dialect)).toEqual({ parts: statement.parts, values: [[1, 2]] });
  },
);
