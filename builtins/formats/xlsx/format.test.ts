import { test } from "vitest";
import { formatConformance } from "../../../testing.ts";
import { xlsx } from "./format.ts";

for (const { name, run } of formatConformance({ format: xlsx(), keeps: [1.5, true], longestText: 32_767 }))
  test(name, run);
