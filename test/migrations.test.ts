import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import postgres from "postgres";
import { expect, onTestFinished, test } from "vitest";
import { retryRun } from "../rules/actions/retry.ts";
import { STATUSES } from "../rules/ledger/records.ts";
import { MIGRATIONS, migrate, schemaVersion } from "../store/migrate.ts";
import { Store } from "../store/store.ts";
import { STORED_PROJECT, storedProject } from "./schemas/project.ts";
import { operator, startEngine } from "./support/engine.ts";
import { runStatement } from "./support/private-servers.ts";
import { createDatabase } from "./support/servers.ts";

const NEXT = [...MIGRATIONS, "create table tidegate.later (id int); insert into tidegate.later values (1)"];

function connect(url) {
  const sql = postgres(url, { max: 1, onnotice() {} });
  onTestFinished(() => sql.end());
  return sql;
}

const shapeOf = (sql) => sql`
  select concat_ws(' ', table_name, column_name, data_type, is_nullable, collation_name, column_default) as part
  from information_schema.columns where table_schema = 'tidegate'
  union all select indexdef from pg_indexes where schemaname = 'tidegate' order by 1`;

test("processes that start at once apply each migration once, whatever the database's default isolation", async () => {
  const url = await createDatabase();
  await runStatement(
    url,
    `alter database ${new URL(url).pathname.slice(1)} set default_transaction_isolation = 'serializable'`,
  );
  const processes = Array.from({ length: 8 }, () => connect(url));
  await Promise.all(processes.map((sql) => migrate(sql)));
  await Promise.all(processes.map((sql) => migrate(sql, NEXT)));
  expect(await processes[0]`select id from tidegate.later`).toEqual([{ id: 1 }]);
});

test("a migration that fails leaves the schema as it was", async () => {
  const sql = connect(await createDatabase());
  await migrate(sql);
  const before = await shapeOf(sql);
  await expect(migrate(sql, [...NEXT, "select 1 / 0"])).rejects.toThrow("division by zero");
  expect([await schemaVersion(sql), await shapeOf(sql)]).toEqual([MIGRATIONS.length, before]);
});

test("an older program refuses a newer schema, at its start and while it runs", async () => {
  const options = { databaseUrl: await createDatabase(), poolSize: 2 };
  const store = await Store.open(options);
  onTestFinished(() => store.close());
  await migrate(connect(options.databaseUrl), NEXT);
  const refusal = { kind: "unavailable", fix: "Upgrade Tidegate." };
  const work = { project: "any", transition() {}, committed() {} };
  for (const use of [
    () => Store.open(options),
    () => store.commit(work),
    () => store.inspect(() => {}),
    () => store.catalog(),
  ])
    await expect(use()).rejects.toMatchObject(refusal);
  expect(await store.outdated).toMatchObject(refusal);
});

test.each(MIGRATIONS.map((_, index) => index + 1))(
  "a database of schema %i migrates, and its work goes on",
  async (version) => {
    const [databaseUrl, freshUrl] = await Promise.all([createDatabase(), createDatabase()]);
    // Temporal is shared, and knows nothing of a project with a new name: as after it has lost its data.
    const project = `test-${randomUUID().slice(0, 8)}`;
    const fixture = readFileSync(join(import.meta.dirname, `schemas/${version}.sql`), "utf8");
    await runStatement(databaseUrl, fixture.replaceAll(STORED_PROJECT, project));
    const [sql, fresh] = [connect(databaseUrl), connect(freshUrl)];
    await Promise.all([migrate(sql), migrate(fresh)]);
    const advice = "A released migration never changes. For the newest, run `npm run schema-fixture`";
    expect(await shapeOf(sql), advice).toEqual(await shapeOf(fresh));
    expect(await sql`select distinct status from tidegate.runs`).toHaveLength(STATUSES.length);

    const written = {};
    const declarations = storedProject("from the new version", ({ period, input }) => {
      written[period.key] = input.extract;
    });
    const engine = await startEngine(declarations, { databaseUrl, project });
    await engine.settled();
    await engine.act("load", (ledger, { id }) =>
      retryRun(ledger, operator, ledger.stateOf(id, "2027-01-02"), { from: "failed" }),
    );
    await engine.send("landed", "2027-01-01");
    await engine.settled();
    expect(written).toEqual({
      "2027-01-02": "from the old version",
      "2027-01-04": "from the old version",
      "2027-01-05": "from the new version",
      "2027-01-07": "from the new version",
    });
    expect(await engine.statuses("summary")).toEqual([...Array(5).fill("succeeded"), "waiting"]);
    expect(await engine.statuses("held")).toEqual(Array(7).fill("paused"));
  },
);
