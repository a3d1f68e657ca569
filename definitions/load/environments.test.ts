import { afterEach, expect, test, vi } from "vitest";
import { environments } from "../declare/environments.ts";
import { diffManifests } from "../diff/diff-manifests.ts";
import { loadProject } from "./load.ts";
import { scratchFolder } from "./scratch-folder.fixture.ts";

afterEach(() => vi.unstubAllEnvs());

test("takes the environment that is named, or else dev, and guesses no other", () => {
  const all = { production: { schema: "sales" }, dev: { schema: "scratch" } };
  expect(environments(all)).toEqual({ name: "dev", schema: "scratch" });
  expect(() => environments({ production: {} })).toThrow("no environment is named");
  vi.stubEnv("TIDEGATE_ENV", "production");
  expect(environments(all)).toEqual({ name: "production", schema: "sales" });
  vi.stubEnv("TIDEGATE_ENV", "prodution");
  expect(() => environments(all)).toThrow('Did you mean "production"?');
});

test("refuses a value that one environment lacks, that is not JSON, or that looks like a secret", () => {
  expect(() => environments({ dev: { a: 1 }, production: {} })).toThrow('environment "production": a is missing');
  expect(() => environments({ dev: { a: () => 1 } })).toThrow("a is not JSON");
  expect(() => environments({ dev: { db: { url: "postgres://me:hunter2@db/x" } } })).toThrow("db looks like a secret");
  expect(environments({ dev: { token: "DEV_SHOP_TOKEN" } }).token).toBe("DEV_SHOP_TOKEN");
});

test("a diff between environments shows their values and what follows from them", async () => {
  const folder = scratchFolder({
    "definitions/a.ts": `import { environments, schedule, task } from "tidegate";
      const env = environments({ staging: { at: "06:00", same: 1 }, production: { at: "02:00", same: 1 } });
      export const t = task("t", { on: schedule("daily", { every: "day", at: env.at }), run() {} });`,
  });
  const [staging, production] = await Promise.all(
    ["staging", "production"].map((environment) => loadProject(folder, { environment })),
  );
  expect(staging.variablesRead).toEqual([]);
  expect(diffManifests(staging.manifest, production.manifest, 0).changes).toMatchObject([
    {
      kind: "project",
      fields: [
        { field: "environment", before: "staging", after: "production" },
        { field: "environment.at", before: "06:00", after: "02:00" },
      ],
    },
    { kind: "schedule", name: "daily" },
  ]);
});

test.each([
  [`const { B } = process.env; const a = process.env.A; "C" in process.env;`, ["A", "B", "C"]],
  [`const all = { ...process.env };`, ["process.env"]],
  [`import { env } from "node:process"; console.assert(env.A !== "");`, ["process.env"]],
  [`import { tmpdir } from "node:os"; tmpdir(); export const later = () => process.env.A;`, []],
  [`process.env.WRITTEN_BY_PROJECT = "1"; delete process.env.WRITTEN_BY_PROJECT;`, []],
])("notes the variables that the project's own code reads as it loads: %s", async (code, names) => {
  const before = process.env;
  expect((await loadProject(scratchFolder({ "definitions/a.ts": code }))).variablesRead).toEqual(names);
  expect(Object.getOwnPropertyDescriptor(process, "env")?.value).toBe(before);
});

test("a secret that a node's options take from process.env is not in the manifest, and makes no new version", async () => {
  const folder = scratchFolder({
    "definitions/a.ts": `import { task } from "tidegate";
export const a = task("a", {
  nodes: (node) => void node.shell("a", { script: "login " + process.env.WH_TOKEN, env: { PW: process.env.WH_PASSWORD } }),
});`,
  });
  async function manifestWith(password, token) {
    vi.stubEnv("WH_PASSWORD", password);
    vi.stubEnv("WH_TOKEN", token);
    return (await loadProject(folder)).manifest;
  }
  const manifest = await manifestWith("hunter-77812", "abc-99114-xyz");
  expect(JSON.stringify(manifest)).not.toMatch(/hunter|99114/);
  expect(await manifestWith("other-55120", "def-20417-uvw")).toEqual(manifest);
});
