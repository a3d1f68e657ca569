import { test } from "vitest";
import { formatConformance } from "../../../testing.ts";
import { parquet } from "./format.ts";

for (const { name, run } of formatConformance({ format: parquet(), keeps: [1.5, true, Buffer.of(0, 255)] }))
  test(name, run);
