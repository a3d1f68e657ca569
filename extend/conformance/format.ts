import assert from "node:assert/strict";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { textOf } from "../../builtins/nodes/sync/cells.ts";
import type { SyncSettings } from "../../builtins/nodes/sync/declare.ts";
import type { Row } from "../../builtins/nodes/sync/declare-steps.ts";
import { localDisk } from "../../builtins/storages/local/storage.ts";
import { task } from "../../definitions/declare/task.ts";
import { runTask } from "../../simulation/run-task.ts";
import type { Format } from "../format.ts";
import type { InputFile, Storage } from "../storage.ts";
import type { ConformanceCase } from "./case.ts";

/** A format to check. */
export interface FormatUnderTest {
  format: Format;
  /** More values that must come back as they are, types and all. Others are compared as text. */
  keeps?: unknown[];
  /**
   * Set it if nothing in a file shows where it ends, so that no reader could tell one that is cut off. It is implied
   * by `canContinue`.
   */
  hasNoEndMark?: boolean;
  /** How many characters a value can have, if the format has a limit under 100,000. */
  longestText?: number;
  /** To check it on another storage than the disk: that storage, and a scratch folder on it. */
  on?: { storage: Storage; folder: string };
}

const PIECE_BYTES = 7;
const TEXTS = [
  "",
  " ",
  " a ",
  "a,b;c\td|e",
  '"',
  "\\",
  "line\nbreak\r\n",
  "NULL",
  "007",
  "1.50",
  "深水埗 é 😀",
  "x".repeat(100_000),
];
const VALUES = [0, -1.5, 2 ** 53 - 1, 2n ** 63n - 1n, true, new Date("2027-03-01T10:00:00.123Z"), Buffer.of(0, 255)];

/**
 * The checks that a format must pass. They run real syncs in this process, with no server.
 *
 * @example
 * ```ts
 * for (const { name, run } of formatConformance({ format: avro(), keeps: [1.5, true] })) test(name, run);
 * ```
 */
export function formatConformance(subject: FormatUnderTest): ConformanceCase[] {
  return Object.entries(CHECKS).map(([name, check]) => ({
    name,
    async run() {
      const folder = await mkdtemp(join(tmpdir(), "tidegate-format-"));
      try {
        await check(new Trial(subject, folder));
      } finally {
        await rm(folder, { recursive: true });
      }
    },
  }));
}

const people = (...ids: number[]): Row[] => ids.map((id) => ({ id: `p${id}`, name: `name ${id}` }));

const CHECKS: Record<string, (trial: Trial) => Promise<void>> = {
  async "reads back any text, and tells empty text from NULL"(trial) {
    const texts = TEXTS.map((text) => text.slice(0, trial.subject.longestText));
    const rows = [...texts, null].map((text, index) => ({ id: `r${index}`, "Some Text": text }));
    await trial.write(rows);
    assert.deepEqual(await trial.read(), rows);
  },

  async "keeps the value of numbers, booleans, times and bytes"(trial) {
    const columnsOf = (values: unknown[]): Row =>
      Object.fromEntries(values.map((value, index) => [`c${index}`, value]));
    const asText = (row: Row = {}): string[] => Object.values(row).map((value) => textOf(value ?? "NULL", "value"));
    await trial.write([columnsOf(VALUES)]);
    assert.deepEqual(asText((await trial.read())[0]), asText(columnsOf(VALUES)));
    const typed = columnsOf(["text", ...(trial.subject.keeps ?? [])]);
    await trial.write([typed]);
    assert.deepEqual(await trial.read(), [typed]);
  },

  async "keeps the order of rows that take many batches"(trial) {
    const rows = people(...Array.from({ length: 30_000 }, (_, index) => index));
    await trial.write(rows);
    assert.deepEqual(await trial.read(), rows);
  },

  async "reads back a file without rows"(trial) {
    await trial.write(people(1));
    await assert.rejects(trial.write([]), /ifEmpty/);
    assert.deepEqual(await trial.read(), people(1));
    await trial.write([], { mode: "replace", ifEmpty: "clear" });
    assert.deepEqual(await trial.read(), []);
  },

  async "appends each period once"(trial) {
    await trial.write(people(1), { mode: "append" }, "2027-03-01");
    await trial.write(people(2, 3), { mode: "append" }, "2027-03-02");
    await assert.rejects(trial.write(people(1), { mode: "append" }, "2027-03-01"), /already appended/);
    assert.deepEqual(await trial.read(), people(1, 2, 3));
  },

  async "upserts by key"(trial) {
    const changed = { id: "p1", name: "changed" };
    await trial.write(people(1, 2), { mode: "upsert", key: ["id"] });
    await trial.write([...people(1, 3), changed], { mode: "upsert", key: ["id"] });
    assert.deepEqual(await trial.read(), [...people(2, 3), changed]);
  },

  async "leaves the file as it was when a load fails"(trial) {
    await trial.write(people(1));
    const rows = [...people(...Array.from({ length: 30_000 }, (_, index) => index)), new Error("the last row fails")];
    for (const mode of [{ mode: "replace" }, { mode: "append" }, { mode: "upsert", key: ["id"] }]) {
      await assert.rejects(trial.write(rows, mode), /the last row fails/);
    }
    assert.deepEqual(await trial.read(), people(1));
    assert.deepEqual(
      (await readdir(trial.folder)).filter((name) => name.endsWith(".part")),
      [],
    );
  },

  async "holds the dirty rows of a load that failed"(trial) {
    const from = { csv: join(trial.folder, "ragged.csv") };
    await writeFile(from.csv, "id,name\n1,a\n2\n");
    const to = { jsonLines: join(trial.folder, "out.jsonl"), mode: "replace" } as const;
    await assert.rejects(sync({ from, to, dirtyRows: trial.file }), /is dirty/);
    const dirty = (await trial.read()).map(({ line, reason, row }) => [String(line), reason, row]);
    assert.deepEqual(dirty, [["3", "it has 1 cells for 2 columns", '{"cells":["2"]}']]);
  },

  async "reads a file that arrives in small pieces"({ subject, folder }) {
    const trial = new Trial({ ...subject, on: { storage: inSmallPieces(localDisk()), folder } }, folder);
    const rows = [1, 2, 3].map((id) => ({ id: `p${id}`, name: "深水埗 é 😀".repeat(5) }));
    await trial.write(rows);
    assert.deepEqual(await trial.read(), rows);
  },

  async "refuses a file that is cut off, if the format marks its end"({ subject, folder }) {
    if (subject.hasNoEndMark || (await subject.format.load()).canContinue) return;
    await checkLosesNoRows(new Trial({ format: subject.format }, folder), "was cut off", (bytes) =>
      [0.1, 0.3, 0.5, 0.7, 0.9, 0.99].map((share) => bytes.subarray(0, Math.floor(bytes.length * share))),
    );
  },

  async "does not skip rows that are damaged"({ subject, folder }) {
    await checkLosesNoRows(new Trial({ format: subject.format }, folder), "had a damaged byte", (bytes) =>
      Array.from({ length: 10 }, (_, index) => {
        const at = Math.floor(bytes.length / 2) + index * 3;
        return Buffer.from(bytes).fill("?", at, at + 1);
      }),
    );
  },

  async "refuses a file of another kind"(trial) {
    const file = join(trial.folder, "noise");
    await writeFile(file, Buffer.alloc(1000, Buffer.of(0xff, 0xc0, 0x00, 0x0a)));
    const to = { jsonLines: join(trial.folder, "out.jsonl"), mode: "replace" } as const;
    await assert.rejects(sync({ from: { file, format: trial.subject.format }, to }));
    await assert.rejects(readFile(to.jsonLines));
  },
};

/** Each spoiled copy of a file must fail the sync, or give as many rows as were written. */
async function checkLosesNoRows(trial: Trial, fault: string, spoil: (bytes: Buffer) => Buffer[]): Promise<void> {
  const rows = people(...Array.from({ length: 100 }, (_, index) => index));
  await trial.write(rows);
  for (const bytes of spoil(await readFile(trial.file.file))) {
    await writeFile(trial.file.file, bytes);
    const read = await trial.read().catch(() => undefined);
    if (!read) continue;
    assert.equal(read.length, rows.length, `A file that ${fault} gave ${read.length} of its ${rows.length} rows.`);
  }
}

/** Streams files a few bytes at a time, so that pieces end in the middle of rows and of characters. */
function inSmallPieces(storage: Storage): Storage {
  async function* split(file: InputFile): AsyncGenerator<Uint8Array> {
    for await (const bytes of file.stream()) {
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
    }
  }
  return {
    ...storage,
    async connect(context) {
      const session = await storage.connect(context);
      async function open(path: string): Promise<InputFile | undefined> {
        const file = await session.open(path);
        return file && { ...file, stream: () => split(file) };
      }
      return { ...session, open };
    },
  };
}

/** One file of the format, written and read by syncs. */
class Trial {
  readonly subject: FormatUnderTest;
  readonly folder: string;
  readonly file: { file: string; format: Format; storage?: Storage };

  constructor(subject: FormatUnderTest, folder: string) {
    const { format, on } = subject;
    this.subject = subject;
    this.folder = folder;
    const name = `rows.${format.extensions[0] ?? "dat"}`;
    this.file = on
      ? { file: `${on.folder}/${basename(folder)}/${name}`, format, storage: on.storage }
      : { file: join(folder, name), format };
  }

  /** An `Error` among the rows is thrown by a step. */
  async write(rows: (Row | Error)[], mode: object = { mode: "replace" }, period?: string): Promise<void> {
    const from = { csv: join(this.folder, "indexes.csv") };
    await writeFile(from.csv, `id,name\n${rows.map((_, index) => `${index},x\n`).join("")}`);
    const rowAt = ({ id }: Row): Row => {
      const row = rows[Number(id)] as Row | Error;
      if (row instanceof Error) throw row;
      return row;
    };
    const to = { ...this.file, ...mode } as SyncSettings["to"];
    await sync({ from, to, steps: rows.length > 0 ? (all) => all.map(rowAt) : undefined }, period);
  }

  async read(): Promise<Row[]> {
    const rows: Row[] = [];
    const keep = (row: Row): boolean => {
      rows.push({ ...row });
      return false;
    };
    const to = { jsonLines: join(this.folder, "nothing.jsonl"), mode: "replace" } as const;
    await sync({ from: this.file, steps: (all) => all.filter(keep), to });
    return rows;
  }
}

async function sync(settings: SyncSettings, period = "2027-03-01"): Promise<void> {
  const handle = task("conformance", { nodes: (node) => void node.sync("sync", settings) });
  const { status, reason } = await runTask(handle, { period });
  if (status !== "succeeded") throw new Error(reason ?? status);
}
