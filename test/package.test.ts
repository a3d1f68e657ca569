import { createHash } from "node:crypto";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../definitions/load/scratch-folder.fixture.ts";
import { startDev } from "./support/dev-process.ts";
import { recordingServer } from "./support/http-server.ts";
import { NO_SETTINGS } from "./support/no-settings.ts";

const CHECKOUT = join(import.meta.dirname, "..");
const TSC = join(CHECKOUT, "node_modules/.bin/tsc");
const INSTALL = ["install", "--prefer-offline", "--no-audit", "--no-fund"];

/** Builds the example extension against the installed Tidegate, installs its tarball, and adds its definitions. */
async function installExtension(cwd, shelf) {
  const run = execa({ cwd, env: NO_SETTINGS });
  const source = join(cwd, ".extension");
  cpSync(join(CHECKOUT, "examples/extension"), source, { recursive: true });
  const { dependencies = {} } = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
  const needed = Object.entries(dependencies).map(([name, range]) => `${name}@${range}`);
  if (needed.length > 0) await run`npm ${INSTALL} --no-save ${needed}`;
  await run({ cwd: source })`${TSC} --project tsconfig.build.json`;
  const packed = await run({ cwd: source })`npm pack --silent --pack-destination ${shelf}`;
  await run`npm ${INSTALL} ${join(shelf, packed.stdout)}`;
  cpSync(join(source, "project/definitions"), join(cwd, "definitions"), { recursive: true });
  rmSync(source, { recursive: true });
}

test("the tarball, installed in an empty folder, runs a pipeline written in TypeScript, and an extension", async () => {
  const [shelf, cwd] = [mkdtempSync(join(tmpdir(), "tidegate-tarball-")), scratchFolder()];
  onTestFinished(() => rmSync(shelf, { recursive: true }));
  const packed = await execa({ cwd: CHECKOUT })`npm pack --silent --pack-destination ${shelf}`;
  const run = execa({ cwd, env: NO_SETTINGS });
  await run`npm install --prefix . --prefer-offline --no-audit --no-fund ${join(shelf, packed.stdout)}`;
  // --no keeps npx to the installed copy.
  const tidegate = async (...words) => JSON.parse((await run`npx --no tidegate ${words} --json`).stdout);

  // The tarball is outside the project, so init copies Tidegate into it. All that follows runs that copy.
  const vendored = (await tidegate("init")).written.find((path) => path.startsWith("vendor/"));
  await run`npm install --prefer-offline --no-audit --no-fund ./${vendored}`;
  expect((await run`npm pkg get dependencies.tidegate`).stdout).toBe(`"file:${vendored}"`);
  await installExtension(cwd, shelf);
  const ntfy = await recordingServer((response) => response.end("{}"));
  const env = { NTFY_URL: ntfy.url, SHOP_URL: `sqlite:${join(cwd, "shop.db")}` };
  const stack = await startDev(["npx", "--no", "tidegate", "dev", "--port", "0", "--json"], { cwd, env });
  expect(stack.faults).toEqual([]);
  await tidegate("run", "orders", "--period", "2020-01-01", "--wait");
  await tidegate("event", "send", "rates-landed", "--period", "2020-01-01", "--payload", '{"euroToDollar":1.5}');
  await expect.poll(async () => JSON.stringify(await tidegate("runs", "--task", "revenue"))).toContain('"succeeded"');

  await tidegate("run", "visits", "--period", "2020-01-01", "--wait");
  const shop = new Database(join(cwd, "shop.db"));
  expect(shop.prepare("select * from visits").all()).toEqual([{ day: "2020-01-01", visitors: 42 }]);
  shop.close();

  await tidegate("run", "delivery", "--period", "2020-01-01", "--wait");
  const file = readFileSync(join(cwd, "definitions/delivery.ts"));
  await expect.poll(() => ntfy.received.length).toBe(1);
  expect(JSON.parse(ntfy.received[0].body)).toMatchObject({
    topic: "data",
    title: "The delivery for 2020-01-01 is in",
    message: `${file.length} bytes, ${createHash("sha256").update(file).digest("hex").slice(0, 8)}`,
  });
  expect((await stack.signal("SIGINT")).stderr).toContain("Stopping");

  // An optional peer is not installed with Tidegate.
  const needsPeer = join(cwd, "definitions/lake.ts");
  writeFileSync(
    needsPeer,
    `import { task } from "tidegate";
    import { s3 } from "tidegate/s3";
    const to = { csv: "a.csv", storage: s3({ urlFrom: "LAKE_URL" }), mode: "replace" } as const;
    export const lake = task("lake", { nodes: (node) => void node.sync("up", { from: { csv: "a.csv" }, to }) });`,
  );
  const checked = await run({ reject: false, all: true })`npx --no tidegate check`;
  expect(checked.all).toContain("Run `npm install @aws-sdk/client-s3`");

  // The types that users' editors read, and the second entry point.
  writeFileSync(
    join(cwd, "entries.mts"),
    'import * as testing from "tidegate/testing";\nexport const names = testing;',
  );
  // Each line that is expected to fail would pass if the extension's types had become `any` on the way.
  writeFileSync(
    join(cwd, "typed.mts"),
    `import { channel, task } from "tidegate";
    import { checksum, ntfy } from "tidegate-example-extension";
    // @ts-expect-error
    channel("c", { kind: ntfy, urlEnv: "A" });
    task("t", { nodes(node) {
      // @ts-expect-error
      node.use(checksum)("a", { path: "a", algorithm: "md5" });
      const sum = node.use(checksum)("b", { path: "a" });
      // @ts-expect-error
      node("c", { after: { sum }, run: ({ input }) => input.sum.bytes.length });
    } });`,
  );
  expect((await run`${TSC} --listFiles`).stdout).toMatch(/typed\.mts/);
  const names = await run`node --input-type=module -e ${'console.log(Object.keys(await import("tidegate/testing")))'}`;
  expect(names.stdout).toContain("simulate");
});
