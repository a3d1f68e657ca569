import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../definitions/scratch-folder.fixture.ts";
import { NO_SETTINGS, startDev } from "./support/dev-process.ts";

const CHECKOUT = join(import.meta.dirname, "..");

test("the tarball, installed in an empty folder, runs a pipeline written in TypeScript", async () => {
  const [shelf, cwd] = [mkdtempSync(join(tmpdir(), "tidegate-tarball-")), scratchFolder()];
  onTestFinished(() => rmSync(shelf, { recursive: true }));
  const packed = await execa({ cwd: CHECKOUT })`npm pack --silent --pack-destination ${shelf}`;
  const run = execa({ cwd, env: NO_SETTINGS });
  await run`npm install --prefix . --prefer-offline --no-audit --no-fund ${join(shelf, packed.stdout)}`;
  // --no keeps npx to the installed copy.
  const tidegate = async (...words) => JSON.parse((await run`npx --no tidegate ${words} --json`).stdout);

  await tidegate("init");
  const stack = await startDev(["npx", "--no", "tidegate", "dev", "--port", "0", "--json"], { cwd });
  expect(stack.faults).toEqual([]);
  await tidegate("run", "orders", "--period", "2020-01-01", "--wait");
  await tidegate("event", "send", "rates-landed", "--period", "2020-01-01", "--payload", '{"euroToDollar":1.5}');
  await expect.poll(async () => JSON.stringify(await tidegate("runs", "--task", "revenue"))).toContain('"succeeded"');
  expect((await stack.signal("SIGINT")).stderr).toContain("Stopping");

  // The types that users' editors read, and the second entry point.
  writeFileSync(
    join(cwd, "entries.mts"),
    'import * as testing from "tidegate/testing";\nexport const names = testing;',
  );
  await run`${join(CHECKOUT, "node_modules/.bin/tsc")}`;
  const names = await run`node --input-type=module -e ${'console.log(Object.keys(await import("tidegate/testing")))'}`;
  expect(names.stdout).toContain("simulate");
});
