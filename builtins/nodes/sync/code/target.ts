// What the user's function has written cannot be undone. So rows wait on disk until the whole source has passed.
import { randomUUID } from "node:crypto";
import { open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { contextOfPart, fingerprintOf, type NodeCall, plainJson, RawJson, stringifyJson } from "../../../../extend.ts";
import type { Row } from "../declare-steps.ts";
import type { Target } from "../items.ts";
import { roughBytes } from "../rough-bytes.ts";
import type { Tally } from "../tally.ts";
import type { CodeTarget } from "./declare.ts";

const DEFAULT_BATCH_SIZE = 1000;
const MAX_BATCH_BYTES = 16 * 1024 * 1024;

export async function openWrite(to: CodeTarget, call: NodeCall<unknown>, tally: Tally): Promise<Target> {
  const { batchSize = DEFAULT_BATCH_SIZE } = to;
  const path = join(tmpdir(), `tidegate-rows-${randomUUID()}`);
  const spool = await open(path, "wx+", 0o600);
  // Without a name, it is gone when the process is, however that ends.
  await unlink(path);
  const lengths: number[] = [];
  let unsaved: Buffer[] = [];
  let batch: Row[] = [];
  let batchBytes = 0;

  function endBatch(): void {
    if (batch.length > 0) unsaved.push(serialize(batch));
    batch = [];
    batchBytes = 0;
  }

  async function write(): Promise<void> {
    const bytes = Buffer.concat(unsaved);
    for (const { length } of unsaved) lengths.push(length);
    unsaved = [];
    if (bytes.length > 0) await spool.writeFile(bytes);
  }

  async function deliver(rows: Row[], index: number): Promise<void> {
    // A retry may read other rows, and a receiver must not take those for the ones that it already has.
    const part = `${index}-${fingerprintOf(stringifyJson(rows))}`;
    await to.write(rows, contextOfPart(call, part));
  }

  return {
    add(row) {
      batch.push(plain(row) as Row);
      batchBytes += roughBytes(row);
      tally.written += 1;
      if (batch.length === batchSize || batchBytes >= MAX_BATCH_BYTES) endBatch();
    },
    isFull: () => unsaved.length > 0,
    write,
    async flush() {
      endBatch();
      await write();
    },
    async commit() {
      let position = 0;
      let delivered = 0;
      try {
        for (const [index, length] of lengths.entries()) {
          call.services.signal.throwIfAborted();
          const { buffer } = await spool.read(Buffer.alloc(length), 0, length, position);
          const rows: Row[] = deserialize(buffer);
          const count = rows.length;
          await deliver(rows, index);
          position += length;
          delivered += count;
        }
      } catch (error) {
        call.services.log("warn", `write had taken ${delivered} of ${tally.written} rows. A retry sends them again.`);
        throw error;
      }
    },
    close: () => spool.close(),
  };
}

/** JSON that was kept as text becomes values, with text for the numbers that a double cannot hold. */
function plain(value: unknown): unknown {
  if (typeof value !== "object" || value === null || value instanceof Date || value instanceof Uint8Array) return value;
  if (value instanceof RawJson) return plainJson(value.text);
  if (Array.isArray(value)) return value.map(plain);
  // The spool would keep only the private parts of a class such as a decimal.
  if ("toJSON" in value && typeof value.toJSON === "function") return value.toJSON();
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, plain(part)]));
}
