import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { scratchFolder } from "../../definitions/load/scratch-folder.fixture.ts";
import { EXAMPLE_FILES } from "../init/starter-project.ts";

const CHECKOUT = join(import.meta.dirname, "../..");

test("simulate gives runs as JSON, or a timeline that says why a period has no run", async () => {
  const scenario = {
    from: "2027-03-01 12:00",
    to: "2027-03-04",
    steps: [{ at: "2027-03-02T11:00+08:00", event: "rates-landed", period: 20270301 }],
  };
  const saved = `\ufeff${JSON.stringify(scenario, null, 2).replaceAll("\n", "\r\n")}`;
  const project = scratchFolder({ ...EXAMPLE_FILES, "scenario.json": saved });
  const words = ["cli/main.ts", "--project", project, "simulate", join(project, "scenario.json")];
  const simulate = (...more) =>
    execa("tsx", [...words, ...more], { cwd: CHECKOUT, preferLocal: true, env: { NO_COLOR: "1" } });

  const times = { startedAt: "2027-03-02T03:00:00.000Z", endedAt: "2027-03-02T03:01:00.000Z" };
  expect(JSON.parse((await simulate("--json", "--task", "revenue")).stdout)).toEqual({
    runs: [{ task: "revenue", period: "2027-03-01", number: 1, status: "succeeded", ...times }],
  });
  const { stdout } = await simulate("--lines", "2");
  expect(stdout).toMatch(/03:00 +revenue +2027-03-01 +succeeded.*\n… and 1 later run/);
  expect(stdout).toContain("revenue 2027-03-02 waits for its inputs: event rates-landed 2027-03-02 has not come.");
});

test("a simulation that would fill the heap is refused, with advice", async () => {
  const project = scratchFolder({
    "definitions/all.ts": `import { schedule, task } from "tidegate";
      const on = schedule("daily", { every: "day", at: "02:00" });
      export default Array.from({ length: 1000 }, (_, index) => task("t" + index, { on, run() {} }));`,
  });
  const words = ["cli/main.ts", "--project", project, "simulate", "--from", "2027-01-01", "--to", "2037-01-01"];
  const { exitCode, stderr } = await execa("node", ["--max-old-space-size=100", "--import=tsx", ...words], {
    cwd: CHECKOUT,
    reject: false,
  });
  expect(stderr).toMatch(/had filled its memory by 2027-.*\n.*--max-old-space-size/);
  expect(exitCode).toBe(1);
});
