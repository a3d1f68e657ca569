import { computedSchema, defineNodeKind } from "tidegate/extend";
import { z } from "zod";

const HEX_DIGITS = { sha256: 64, sha512: 128 };

const options = z.object({
  /** Relative to the declaring file. */
  path: computedSchema(z.string().min(1), "a path"),
  algorithm: z.enum(["sha256", "sha512"]).default("sha256"),
  /** The node fails unless the file has this checksum, in hexadecimal. */
  expected: computedSchema(z.string(), "text").optional(),
});

export type ChecksumSettings = z.output<typeof options>;

/** A kind of node that gives a file's checksum and size. */
export const checksum = defineNodeKind({
  name: "checksum",
  options,
  check({ algorithm, expected }, context) {
    if (typeof expected === "string" && expected.length !== HEX_DIGITS[algorithm]) {
      context.fault(`expected must have ${HEX_DIGITS[algorithm]} digits for ${algorithm}.`);
    }
  },
  simulate: () => ({ takes: "10s" }),
  load: () => import("./run.ts"),
});
