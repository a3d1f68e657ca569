import fc from "fast-check";
import { expect, test } from "vitest";
import { Agenda } from "./agenda.ts";

test("through any adding and taking, the lowest number's items come out, in the order of their adding", () => {
  const moves = fc.array(fc.option(fc.nat(30)), { maxLength: 300, size: "max" });
  const property = fc.property(moves, (keys) => {
    const agenda = new Agenda();
    let model = [];
    for (const [item, key] of keys.entries()) {
      const first = Math.min(...model.map((each) => each.key));
      expect(agenda.first).toBe(first);
      if (key !== null) {
        agenda.add(key, item);
        model.push({ key, item });
      } else if (model.length > 0) {
        expect(agenda.take()).toEqual(model.filter((each) => each.key === first).map((each) => each.item));
        model = model.filter((each) => each.key !== first);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
