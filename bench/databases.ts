// Syncs between databases and to CSV, against the databases' own clients and pgloader.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import type { SyncOutput } from "../builtins/nodes/sync/declare.ts";
import type { LoadFigures } from "./sync-load.ts";

/** Each group has six columns of mixed types. */
export const SHAPES = { narrow: 1, wide: 4 };
export type Shape = keyof typeof SHAPES;

/** One path: what Tidegate is told, and the shell command that does the same. */
export interface Path {
  /** Puts the target back as it was. */
  prepare(): Promise<unknown>;
  /** A sync's settings, with a `url` for each `connection`. */
  settings: object;
  command?: string;
  /** How many rows the target has. */
  count(): Promise<number>;
}

const ONE_SYNC = fileURLToPath(new URL("./one-sync.ts", import.meta.url));

/** Empty databases, and the same rows in a table `source` of each. */
export class Databases {
  readonly #urls: { postgres: string; mariadb: string };
  readonly #folder: string;
  #columns: string[] = [];

  private constructor(urls: { postgres: string; mariadb: string }, folder: string) {
    this.#urls = urls;
    this.#folder = folder;
  }

  static async open(urls: { postgres: string; mariadb: string }): Promise<Databases> {
    return new Databases(urls, await mkdtemp(join(tmpdir(), "tidegate-bench-")));
  }

  close(): Promise<void> {
    return rm(this.#folder, { recursive: true });
  }

  async fill(shape: Shape, rows: number): Promise<void> {
    const groups = Array.from({ length: SHAPES[shape] }, (_, at) => [
      at === 0 ? ["id", "bigint", "n"] : [`quantity${at}`, "int", "n % 1009"],
      [`customer${at}`, "varchar(40)", "'customer ' || n % 9973"],
      [`amount${at}`, "decimal(12, 2)", "n % 100003 / 7.0"],
      [`day${at}`, "date", "date '2027-01-01' + n % 365"],
      [`seen${at}`, "timestamp", "timestamp '2027-01-01' + n * interval '1 second'"],
      [
        `note${at}`,
        "text",
        `case n % 4 when 1 then 'leave at the door, "ring"' when 2 then md5(n::text) else 'none' end`,
      ],
    ]).flat();
    this.#columns = groups.map(([name]) => name as string);
    const definition = groups.map(([name, type]) => `${name} ${type}`).join(", ");
    await this.#postgres(`drop table if exists source, copied, keyed, checked;
      create table source (${definition}); create table copied (like source);
      create table keyed (like source, primary key (id)); create table checked (like source, check (id % 100 <> 0));
      insert into source select ${groups.map(([, , value]) => value)} from generate_series(1, ${rows}) n`);
    await this.#postgres("vacuum freeze analyze source");
    await this.#mariadb(`drop table if exists source, copied;
      create table source (${definition.replaceAll("timestamp", "datetime")}); create table copied like source`);
    await shell(this.#pipeToMariadb("source"));
  }

  async paths(): Promise<
    Record<"csv" | "upsert" | "fromMariadb" | "pgloader" | "toMariadb" | "clean" | "refused", Path>
  > {
    const { postgres, mariadb } = this.#urls;
    const psql = `psql -X -q -v ON_ERROR_STOP=1 ${postgres}`;
    const from = { url: postgres, table: "source" };
    const csv = join(this.#folder, "out.csv");
    const updates = this.#columns.slice(1).map((name) => `${name} = excluded.${name}`);
    const into = (table: string, more = ""): Pick<Path, "prepare" | "count"> => ({
      prepare: () => this.#postgres(`truncate ${table}; ${more}; checkpoint`),
      count: async () => Number(await this.#postgres(`select count(*) from ${table}`)),
    });
    const append = { mode: "append", ifRepeated: "append" };
    const fromMariadb = {
      ...into("copied"),
      settings: { from: { url: mariadb, table: "source" }, to: { url: postgres, table: "copied", ...append } },
    };
    const commandFile = join(this.#folder, "copy.load");
    await writeFile(
      commandFile,
      `load database from ${mariadb} into ${postgres} with data only, no foreign keys, reset no sequences
      including only table names matching 'source'
      alter table names matching 'source' rename to 'copied'
      alter schema '${new URL(mariadb).pathname.slice(1)}' rename to 'public';`,
    );
    return {
      csv: {
        prepare: () => rm(csv, { force: true }),
        settings: { from, to: { csv, mode: "replace" } },
        command: `${psql} -c "\\copy source to '${csv}' (format csv, header)"`,
        count: async () => Number(await shell(`wc -l < ${csv}`)) - 1,
      },
      upsert: {
        ...into("keyed", "insert into keyed select * from source where id % 2 = 0"),
        settings: { from, to: { url: postgres, table: "keyed", mode: "upsert", key: ["id"] } },
        command: `${psql} -c "copy source to stdout" | ${psql} -1 -c "create temp table sent (like keyed)" \\
          -c "copy sent from stdin" -c "insert into keyed select * from sent on conflict (id) do update set ${updates}"`,
      },
      fromMariadb: {
        ...fromMariadb,
        command: `${this.#client} --quick -e "select * from source" | ${psql} -c "copy copied from stdin (null 'NULL')"`,
      },
      pgloader: { ...fromMariadb, command: `pgloader --quiet --root-dir ${this.#folder}/pgloader ${commandFile}` },
      toMariadb: {
        prepare: () => this.#mariadb("truncate copied"),
        settings: { from, to: { url: mariadb, table: "copied", ...append } },
        command: this.#pipeToMariadb("copied"),
        count: async () => Number(await this.#mariadb("select count(*) from copied")),
      },
      clean: { ...into("copied"), settings: { from, to: { url: postgres, table: "copied", ...append } } },
      refused: {
        ...into("checked"),
        settings: { from, to: { url: postgres, table: "checked", ...append }, tolerance: { percent: 2 } },
      },
    };
  }

  get #client(): string {
    const { hostname, port, username, pathname } = new URL(this.#urls.mariadb);
    return `mariadb --no-defaults --batch -N --local-infile -h ${hostname} -P ${port} -u ${username} ${pathname.slice(1)}`;
  }

  #pipeToMariadb(table: string): string {
    const load = `load data local infile '/dev/stdin' into table ${table} character set utf8mb4`;
    return `psql -X ${this.#urls.postgres} -c "copy source to stdout" | ${this.#client} -e "${load}"`;
  }

  async #postgres(sql: string): Promise<string> {
    return (await execa`psql -X -q -A -t -v ON_ERROR_STOP=1 ${this.#urls.postgres} -c ${sql}`).stdout;
  }

  #mariadb(sql: string): Promise<string> {
    return shell(`${this.#client} -e "${sql}"`);
  }
}

async function shell(command: string): Promise<string> {
  return (await execa("bash", ["-o", "pipefail", "-c", command])).stdout;
}

/** Fails unless each of the source's `rows` is in the target or dirty. */
export async function timeSync(path: Path, rows: number): Promise<LoadFigures> {
  await path.prepare();
  const { stdout } = await execa(process.execPath, ["--import=tsx", ONE_SYNC, JSON.stringify(path.settings)]);
  const { output, ...figures }: LoadFigures & { output: SyncOutput } = JSON.parse(stdout);
  await checkCount(path, rows - output.dirty);
  return figures;
}

export async function timeCommand(path: Path, rows: number): Promise<number> {
  await path.prepare();
  const startedAt = performance.now();
  await shell(path.command ?? "false");
  const ms = performance.now() - startedAt;
  await checkCount(path, rows);
  return ms;
}

async function checkCount(path: Path, expected: number): Promise<void> {
  const count = await path.count();
  if (count !== expected)
    throw new Error(`The target has ${count} of ${expected} rows: ${JSON.stringify(path.settings)}`);
}
