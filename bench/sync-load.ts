// One load into the table `copied`, in a process of its own so that its peak memory is its own. Prints its figures.
import { createReadStream } from "node:fs";
import { parse } from "csv-parse";
import { execa } from "execa";
import postgres from "postgres";
import { z } from "zod";
import { connectionTo, sync } from "../test/support/data-nodes.ts";

export interface LoadFigures {
  ms: number;
  /** Of this process alone: not of the server, nor of psql. */
  cpuMs: number;
  peakMiB: number;
}

export type LoadName = keyof typeof LOADS;

const INSERT_ROWS = 1000;

/** `source` is a table or a CSV file. */
const [name, url = "", source = ""] = process.argv.slice(2);

async function tidegate(settings: Omit<Parameters<typeof sync>[0], "to">): Promise<void> {
  const to = { connection: connectionTo(url), table: "copied", mode: "append", ifRepeated: "append" } as const;
  const { error } = await sync({ ...settings, to });
  if (error) throw new Error(error.message);
}

function orderSchema(number: () => z.ZodNumber | z.ZodCoercedNumber, boolean: z.ZodType): z.ZodObject {
  return z.object({
    id: number().int(),
    customer: z.string().min(1),
    amount: number().nonnegative(),
    day: z.iso.date(),
    paid: boolean,
    note: z.string().nullable(),
  });
}

const LOADS = {
  tidegateTable: () => tidegate({ from: { connection: connectionTo(url), table: source } }),
  psql: () =>
    execa("bash", [
      ...["-o", "pipefail", "-c", 'psql -X "$0" -c "copy $1 to stdout" | psql -X "$0" -c "copy copied from stdin"'],
      ...[url, source],
    ]),
  tidegateCsv: () =>
    tidegate({ from: { csv: source }, steps: (rows) => rows.schema(orderSchema(z.number, z.boolean())) }),
  /** One transaction, a prepared statement, and the next batch parsed while the last is inserted. */
  async csvParse(): Promise<void> {
    const schema = z.compile(orderSchema(z.coerce.number, z.stringbool({ truthy: ["t"], falsy: ["f"] })));
    const client = postgres(url, { max: 1 });
    await client.begin(async (sql) => {
      let batch: postgres.Row[] = [];
      let inserting: Promise<unknown> | undefined;
      async function insert(): Promise<void> {
        await inserting;
        inserting = batch.length > 0 ? sql`insert into copied ${sql(batch)}`.execute() : undefined;
        batch = [];
      }
      for await (const record of createReadStream(source).pipe(parse({ columns: true }))) {
        record.note ||= null;
        if (batch.push(schema.parse(record)) === INSERT_ROWS) await insert();
      }
      await insert();
      await inserting;
    });
    await client.end();
  },
};

// A worker has these loaded long before a node runs.
await Promise.all([import("../builtins/nodes/sync/run.ts"), import("../builtins/databases/postgres/driver.ts")]);
const [startedAt, cpuBefore] = [performance.now(), process.cpuUsage()];
await LOADS[name as LoadName]();
const { user, system } = process.cpuUsage(cpuBefore);
const figures: LoadFigures = {
  ms: performance.now() - startedAt,
  cpuMs: (user + system) / 1000,
  peakMiB: process.resourceUsage().maxRSS / 1024,
};
console.log(JSON.stringify(figures));
