// What commands, a small deploy and an idle stack cost as a project grows.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import getPort from "get-port";
import postgres from "postgres";
import { claimWorkflowId } from "../../temporal/ids.ts";
import { moduleOf, projectOf, sharedModule } from "../large-project.ts";
import { alternate, figure, type Line, median, until, within } from "../measure.ts";
import { command, startTidegate, type Usage, writeProject } from "../process.ts";
import type { Servers } from "../servers.ts";

export const SIZES = [0, 1000, 10_000];
const DEPLOYED_WITHIN_MS = 10_000;
const IDLE_MS = 10_000;

export async function commands(servers: Servers, asked?: number): Promise<Line[]> {
  const projects = await Promise.all(SIZES.map((size) => projectOf(servers, size)));
  const days = [1, 2, 3, 4, 5, 6, 7].map((day) => `2027-03-0${day}`);
  const steps = days.map((period) => ({ at: `${period}T03:00:00Z`, event: "landed", period }));
  const scenario = join(servers.newFolder(), "week.json");
  writeFileSync(scenario, JSON.stringify({ from: "2027-03-01T00:00:00Z", to: "2027-03-08T00:00:00Z", steps }));
  const works: Record<string, (project: string) => ReturnType<typeof command>> = {
    "`check`": (project) => command(project, ["check"]),
    "`diff`": (project) => command(project, ["diff", "HEAD"]),
    "`simulate` of a week": (project) => command(project, ["simulate", scenario]),
    "First `deploy`": async (project) => {
      const usage = await command(project, ["deploy"], {
        DATABASE_URL: await servers.newDatabase(),
        TEMPORAL_ADDRESS: servers.address,
      });
      await releaseName(servers, SIZES[projects.indexOf(project)] as number);
      return usage;
    },
  };
  const lines: Line[] = [];
  for (const [work, run] of Object.entries(works))
    lines.push(...growthLines(work, await alternate(projects, { usual: 3, asked }, run)));
  return lines;
}

/** `results` are a command's, for each of `SIZES`. */
export function growthLines(work: string, results: Awaited<ReturnType<typeof command>>[][]): Line[] {
  const line = (name: string, key: "ms" | "peakMiB", unit: string): Line => {
    const [empty = 0, small = 0, large = 0] = results.map((each) => median(each.map((result) => result[key])));
    return {
      work: name,
      tidegate: figure(large, unit),
      against: `1,000: ${figure(small, unit)}; empty: ${figure(empty, unit)}`,
      ...within((large - empty) / (small - empty), 12),
    };
  };
  return [line(`${work}, 10,000 tasks`, "ms", "ms"), line("… peak memory", "peakMiB", "MiB")];
}

/** Lets the next round deploy the same project from a new database. */
async function releaseName(servers: Servers, size: number): Promise<void> {
  await servers.client.workflow.getHandle(claimWorkflowId(`scale-${size}`)).terminate();
}

export async function oneChange(servers: Servers): Promise<Line[]> {
  const usages: Usage[] = [];
  for (const size of [1000, 10_000]) {
    const folder = await projectOf(servers, size);
    const env = { DATABASE_URL: await servers.newDatabase(), TEMPORAL_ADDRESS: servers.address };
    await command(folder, ["deploy"], env);
    writeProject(folder, `scale-${size}`, { "tasks-0.ts": moduleOf(0, 4) });
    usages.push(await command(folder, ["deploy"], env));
    await releaseName(servers, size);
  }
  return callLines("Deploying one changed task among 10,000", usages);
}

/** Every task has a run that waits for an event, on a schedule that fired once. */
export async function idle(servers: Servers): Promise<Line[]> {
  const usages: Usage[] = [];
  for (const size of [1000, 10_000]) {
    const [folder, port, url] = [
      servers.newFolder(),
      await getPort({ host: "127.0.0.1" }),
      await servers.newDatabase(),
    ];
    const waiting = `import { plan, task } from "tidegate";
import { landed, nightly } from "./shared.ts";
const tasks = (group) => Array.from({ length: ${size / 10} }, (_, index) => task(\`task-\${group}-\${index}\`, { run() {} }));
export default plan("all", {
  groups(group) { for (let index = 0; index < 10; index++) group(\`group-\${index}\`, { tasks: tasks(index), on: nightly, after: [landed] }); },
});`;
    const soon = `{ once: "${new Date(Date.now() + DEPLOYED_WITHIN_MS).toISOString().slice(0, 19).replace("T", " ")}" }`;
    writeProject(folder, `idle-${size}`, { "shared.ts": sharedModule(soon), "waiting.ts": waiting });
    const service = await startTidegate(folder, port, { DATABASE_URL: url, TEMPORAL_ADDRESS: servers.address });
    const sql = postgres(url, { max: 1 });
    await until(async () => (await sql`select from tidegate.runs where status = 'waiting'`).length === size, 250);
    await until(async () => (await sql`select from tidegate.wakes limit 1`).length === 0);
    await setTimeout(IDLE_MS / 2);
    const before = await service.usage();
    await setTimeout(IDLE_MS);
    const after = await service.usage();
    await Promise.all([service.stop(), sql.end()]);
    const used = (key: keyof Usage): number => after[key] - before[key];
    usages.push({
      ...after,
      statements: used("statements"),
      temporalCalls: used("temporalCalls"),
      cpuMs: used("cpuMs"),
    });
  }
  return callLines("Ten idle seconds, 10,000 tasks waiting", usages);
}

function callLines(work: string, usages: Usage[]): Line[] {
  const [small, large] = usages as [Usage, Usage];
  const line = (name: string, key: keyof Usage, judged: boolean): Line => ({
    work: name,
    tidegate: figure(large[key]),
    against: `1,000: ${figure(small[key])}`,
    ratio: "",
    target: judged ? "no growth" : "",
    // A chore of the sweep can fall either side of the end of an idle measurement.
    ...(judged && { met: large[key] <= small[key] * 1.2 }),
  });
  return [
    line(`${work}: SQL statements`, "statements", true),
    line("… calls to Temporal", "temporalCalls", true),
    line("… CPU ms", "cpuMs", false),
  ];
}
