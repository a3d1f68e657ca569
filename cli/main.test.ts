import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { scratchFolder, writeFiles } from "../definitions/load/scratch-folder.fixture.ts";
import { printable, table } from "./text.ts";

const tidegate = (project, ...words) =>
  execa("node", ["--import", "tsx", join(import.meta.dirname, "main.ts"), "--project", project, ...words], {
    reject: false,
  });
const json = async (...words) => JSON.parse((await tidegate(...words, "--json")).stdout);

test("init writes a project in which check, next and diff work, and overwrites nothing", async () => {
  const repository = scratchFolder({ "data/package.json": "{}" });
  const project = join(repository, "data");
  const git = (...words) =>
    execa("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...words], { cwd: repository });
  await git("init");
  await git("commit", "--allow-empty", "-m", "Start");

  expect(await json(project, "init")).toMatchObject({ kept: ["package.json"] });
  expect(readFileSync(join(project, "package.json"), "utf8")).toBe("{}");
  expect(await json(project, "check")).toMatchObject({ project: "data", tasks: 2, faults: [] });
  expect(await json(project, "next", "orders", "--from", "2027-03-01T02:00:00Z", "--count", "1")).toEqual([
    { period: "2027-02-28", at: "2027-03-01T02:00:00.000Z" },
  ]);
  expect((await json(project, "diff", "HEAD", "--from", "2027-03-01T12:00Z")).runs.gained).toBe(60);

  await git("add", "--all");
  await git("commit", "-m", "Add the project");
  const pipeline = readFileSync(join(project, "definitions/pipeline.ts"), "utf8");
  writeFiles(project, { "definitions/pipeline.ts": pipeline.replace('at: "02:00"', 'at: "03:00"') });
  expect(await json(project, "diff", "HEAD")).toMatchObject({
    changes: [{ kind: "schedule", name: "nightly", change: "changed" }],
    downstream: ["orders", "revenue"],
  });
  expect((await git("status", "--short")).stdout).toBe(" M data/definitions/pipeline.ts");
  expect(await tidegate(project, "diff", "nowhere")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`no commit "nowhere"`),
  });
});

test("a faulty project that prints and holds a timer gives only JSON, and the command ends", async () => {
  const project = scratchFolder({
    "definitions/a.ts": `import { task } from "tidegate";
      console.log("loading"); setInterval(() => {}, 1000);
      export const t = task("\\x1b[2J", { run() {} });`,
  });
  const { exitCode, stdout, stderr } = await tidegate(project, "check", "--json");
  expect(exitCode).toBe(1);
  expect(JSON.parse(stdout).faults).toMatchObject([{ file: "definitions/a.ts", line: 3 }]);
  expect(stderr).toContain('task "\\u001b[2J": that is not a name');
});

test("bad arguments give a cause and a fix", async () => {
  const { error } = await json(".", "next", "a", "--from", "2027-02-30");
  expect(error).toMatchObject({ kind: "invalid", message: expect.stringContaining("Give an instant such as") });
});

test("text keeps its colours and loses other controls, and tables align wide letters", () => {
  expect(printable("\x1b[31ma\x1b[39m\x1b]0;b\x07\r\n")).toBe("\x1b[31ma\x1b[39m\\u001b]0;b\\u0007\\u000d\n");
  expect(
    table(
      ["Task", "N"],
      [
        ["订单表", 1],
        ["a\nb", null],
      ],
    ),
  ).toBe("Task    N\n订单表  1\na b     -");
});
