import { expect, test } from "vitest";
import { CARD } from "./card-size.ts";
import { place } from "./layout.ts";

test.each([3, 500])("lays %i cards between two others, left to right, apart, and within a screen at 20%", (count) => {
  const middle = Array.from({ length: count }, (_, index) => `t${index}`);
  const links = middle.flatMap((id) => [
    ["constructor", id],
    [id, "last"],
  ]);
  const places = place({ ids: ["constructor", ...middle, "last"], links });
  expect(links.filter(([from, to]) => places[from].x + CARD.width >= places[to].x)).toEqual([]);
  const all = Object.values(places);
  const covers = (a, b) => a !== b && Math.abs(a.x - b.x) < CARD.width && Math.abs(a.y - b.y) < CARD.height;
  expect(all.filter((a) => all.some((b) => covers(a, b)))).toEqual([]);
  const ys = all.map(({ y }) => y);
  expect((Math.max(...ys) - Math.min(...ys)) * 0.2).toBeLessThan(600);
});
