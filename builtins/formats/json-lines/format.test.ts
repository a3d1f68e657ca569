import { test } from "vitest";
import { formatConformance } from "../../../testing.ts";
import { jsonLines } from "./format.ts";

for (const { name, run } of formatConformance({ format: jsonLines(), keeps: [1.5, true, { a: [null] }] }))
  test(name, run);
