// A format and a storage as an outside package would write them.
import { setTimeout } from "node:timers/promises";
import { deserialize, serialize } from "node:v8";
import { z } from "zod";
import { defineFormat, defineStorage, type FileColumn, Refusal } from "../../extend.ts";

const MAGIC = "BLK1";

/** Typed values in blocks of columns, with an index at the end, as Parquet has them. */
export const blocks = defineFormat({
  name: "blocks",
  extensions: ["blk"],
  options: z.strictObject({ rowsEach: z.int().min(1).default(1000) }),
  load: async () => ({
    async read(file) {
      const tail = Buffer.from(await file.read(Math.max(0, file.bytes - 8), 8));
      if (tail.toString("latin1", 4) !== MAGIC) throw new Refusal("invalid", "it is not a file of blocks");
      const indexBytes = tail.readUInt32LE();
      const { columns, lengths }: { columns: FileColumn[]; lengths: number[] } = deserialize(
        await file.read(file.bytes - 8 - indexBytes, indexBytes),
      );
      async function* batches() {
        let [offset, line] = [0, 0];
        for (const bytes of lengths) {
          const values: unknown[][] = deserialize(await file.read(offset, bytes));
          const rowAt = (at: number) =>
            Object.fromEntries(columns.map(({ name }, column) => [name, values[column]?.[at]]));
          yield { items: (values[0] ?? []).map((_, at) => ({ line: ++line, row: rowAt(at) })), bytes };
          offset += bytes;
        }
      }
      return { columns, batches: batches() };
    },
    write(output, { rowsEach }, { columns }) {
      const rows: Record<string, unknown>[] = [];
      const lengths: number[] = [];
      async function flush() {
        while (rows.length > 0) {
          const some = rows.splice(0, rowsEach);
          const block = serialize(columns.map(({ name }) => some.map((row) => row[name] ?? null)));
          lengths.push(block.length);
          await output.write(block);
        }
      }
      return {
        columns: columns.map(({ name }) => name),
        add: (row) => void rows.push(row),
        flush,
        async end() {
          await flush();
          const index = serialize({ columns, lengths });
          const tail = Buffer.from(`....${MAGIC}`);
          tail.writeUInt32LE(index.length);
          await output.write(Buffer.concat([index, tail]));
        },
      };
    },
  }),
});

export const filesInMemory = new Map<string, { bytes: Buffer; modifiedAt: Date }>();
const locked = new Set<string>();

export const memory = defineStorage({
  name: "memory",
  options: z.strictObject({ bucket: z.string(), hasLocks: z.boolean().default(true) }),
  load: async () => ({
    connect({ bucket, hasLocks }, { signal }) {
      const root = `memory://${bucket}/`;
      async function lock(path: string) {
        while (locked.has(path)) await setTimeout(5, undefined, { signal });
        locked.add(path);
        return { check() {}, release: async () => void locked.delete(path) };
      }
      return {
        locate: (path) => (path.startsWith(root) ? path : root + path),
        async stat(path) {
          const file = filesInMemory.get(path);
          return file && { bytes: file.bytes.length, modifiedAt: file.modifiedAt };
        },
        async open(path) {
          const bytes = filesInMemory.get(path)?.bytes;
          if (!bytes) return undefined;
          return {
            path,
            bytes: bytes.length,
            async *stream() {
              yield bytes;
            },
            read: async (offset, length) => bytes.subarray(offset, offset + length),
            async close() {},
          };
        },
        async create(path) {
          const pieces: Uint8Array[] = [];
          return {
            write: async (bytes) => void pieces.push(bytes),
            commit: async () => void filesInMemory.set(path, { bytes: Buffer.concat(pieces), modifiedAt: new Date() }),
            async close() {},
          };
        },
        remove: async (path) => void filesInMemory.delete(path),
        lock: hasLocks ? lock : undefined,
      };
    },
  }),
});
