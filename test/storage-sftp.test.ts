import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { scratchFolder } from "../definitions/load/scratch-folder.fixture.ts";
import { sftp } from "../subpaths/sftp.ts";
import { connectionTo, query, sync } from "./support/data-nodes.ts";
import { programPath } from "./support/programs.ts";
import { createDatabase } from "./support/servers.ts";
import { startCuttingProxy, startSshServer } from "./support/storage-servers.ts";
import { arrived, bulkyCsv, put, sessionOn, testStorage, variableWith } from "./support/storage-stories.ts";

const ssh = await startSshServer();
const proxy = await startCuttingProxy(ssh.port);
afterAll(() => {
  proxy.close();
  return ssh.stop();
});

function storageAt({ server = ssh, port = server.port, key = "user", ...options } = {}) {
  return sftp({
    urlFrom: variableWith(`sftp://${server.user}@127.0.0.1:${port}`),
    privateKeyFrom: variableWith(server.key(key)),
    hostKey: server.key("ed25519.pub"),
    ...options,
  });
}

const storage = storageAt();
const flaky = storageAt({ port: proxy.port });
const onServer = (path) => join(ssh.home, path);
const localCsv = () => ({ csv: join(scratchFolder({}), "out.csv"), mode: "replace" });
const fingerprint = async (name) =>
  (await execa({ input: ssh.key(name) })`${programPath("ssh-keygen")} -l -f -`).stdout.split(" ")[1];

testStorage(storage);

test("any of the server's keys may be declared, in any of its forms", async () => {
  const knownHosts = `# comment\r\nother ${ssh.key("stranger.pub")}[127.0.0.1]:22 ${ssh.key("ecdsa.pub")}`;
  for (const options of [
    { hostKey: await fingerprint("ecdsa.pub") },
    { hostKey: undefined, hostKeyFrom: variableWith(knownHosts) },
  ]) {
    expect(await arrived({ storage: storageAt(options) }, "absent.csv")).toBeUndefined();
  }
});

test("a server with another key is refused, and its keys are named", async () => {
  const error = await sessionOn(storageAt({ hostKey: ssh.key("stranger.pub") })).catch((thrown) => thrown);
  expect(error.message).toContain("does not have the declared host key, so no credentials were sent");
  for (const name of ["ed25519.pub", "ecdsa.pub"]) expect(error.message).toContain(await fingerprint(name));
});

test.each([
  ["expired", "refused the credentials, which are wrong or have expired"],
  ["user.pub", "cannot be read: it is a public one"],
])("the key %s does not log in", async (key, message) => {
  await expect(arrived({ storage: storageAt({ key }) }, "a.csv")).rejects.toThrow(message);
});

test("a download that is cut loads nothing", async () => {
  writeFileSync(onServer("cut.csv"), bulkyCsv(3000));
  proxy.cut(2_500_000);
  const to = localCsv();
  const { error } = await sync({ from: { csv: "cut.csv", storage: flaky }, to });
  expect(error.message).toMatch(/The connection was lost at sftp:.*cut.csv/);
  expect(existsSync(to.csv)).toBe(false);
});

test("an upload that is cut leaves the old file, and the next attempt replaces it", async () => {
  const text = bulkyCsv(1000);
  const from = { csv: join(scratchFolder({ "in.csv": text }), "in.csv") };
  const to = { csv: "kept.csv", storage: flaky, mode: "replace" };
  writeFileSync(onServer("kept.csv"), "id,note\n1,old\n");
  proxy.cut(300_000, 1);
  expect((await sync({ from, to })).error.message).toContain("The connection was lost");
  expect(readFileSync(onServer("kept.csv"), "utf8")).toBe("id,note\n1,old\n");
  expect((await sync({ from, to })).error).toBeUndefined();
  expect(readFileSync(onServer("kept.csv"), "utf8") === text).toBe(true);
});

test.each([
  ["renamed over, the old rows are loaded", (path, next) => renameSync(next, path), { output: { written: 3000 } }],
  [
    "overwritten, nothing is",
    (path, next) => writeFileSync(path, readFileSync(next)),
    { error: { message: expect.stringContaining("changed while it was read") } },
  ],
])("if a file that is being read is %s", async (_title, replace, outcome) => {
  const [path, next] = [onServer("moving.csv"), onServer("next.csv")];
  writeFileSync(path, bulkyCsv(3000));
  writeFileSync(next, bulkyCsv(10));
  const replaceOnce = (row) => row.id !== "0" || !replace(path, next);
  const from = { csv: "moving.csv", storage };
  expect(await sync({ from, steps: (rows) => rows.filter(replaceOnce), to: localCsv() })).toMatchObject(outcome);
});

test("a pattern loads a table from a long listing, and rows that the table refuses name their file", async () => {
  const warehouse = connectionTo(await createDatabase());
  await query(warehouse, "create table orders (id int primary key); select 1");
  mkdirSync(onServer("many"));
  for (let n = 0; n < 1100; n++) writeFileSync(onServer(`many/${n}.${n % 100 ? "txt" : "csv"}`), `id\n${n}\n`);
  writeFileSync(onServer("many/300.csv"), "id\n300\n0\n");
  for (const how of [{ mode: "replace" }, { mode: "upsert", key: ["id"] }]) {
    const { output, services } = await sync({
      from: { csv: "many/*.csv", storage },
      steps: (rows) => rows.schema(z.object({ id: z.number() })),
      to: { connection: warehouse, table: "orders", ...how },
      tolerance: { rows: 1 },
    });
    expect(output).toMatchObject({ read: 12, written: 11, dirty: 1 });
    expect(services.dirtyRows).toMatchObject([{ line: 3, reason: expect.stringMatching(/^300.csv: /) }]);
    await query(warehouse, "truncate orders; alter table orders add check (id >= 0); select 1");
    writeFileSync(onServer("many/300.csv"), "id\n300\n-1\n");
  }
});

test("a server without OpenSSH's extensions takes a new file, and never loses an old one", async () => {
  const server = await startSshServer("-P posix-rename,fsync");
  onTestFinished(server.stop);
  const session = await sessionOn(storageAt({ server }));
  await put(session, "a.csv", "old");
  await expect(put(session, "a.csv", "new")).rejects.toThrow("the server cannot replace a file in one step");
  expect(readdirSync(server.home)).toEqual(["a.csv"]);
  expect(readFileSync(join(server.home, "a.csv"), "utf8")).toBe("old");
});
