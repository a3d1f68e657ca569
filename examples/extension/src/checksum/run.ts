import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { compute, type NodeCall, Refusal } from "tidegate/extend";
import type { ChecksumSettings } from "./declare.ts";

export async function run(call: NodeCall<ChecksumSettings>): Promise<{ hex: string; bytes: number }> {
  const { settings, context, directory } = call;
  const path = resolve(directory, await compute(settings.path, context));
  const hash = createHash(settings.algorithm);
  let bytes = 0;
  for await (const chunk of createReadStream(path, { signal: context.signal })) {
    hash.update(chunk);
    bytes += chunk.length;
  }
  const hex = hash.digest("hex");
  const expected = await compute(settings.expected, context);
  if (expected !== undefined && expected.toLowerCase() !== hex) {
    throw new Refusal("invalid", `${path} has the checksum ${hex}, not ${expected}.`, { fix: "Fetch the file again." });
  }
  return { hex, bytes };
}
