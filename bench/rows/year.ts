// Simulating a year of daily tasks in three layers.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { alternate, type Line, median, within } from "../measure.ts";
import { command, writeProject } from "../process.ts";
import type { Servers } from "../servers.ts";
import { growthLines, SIZES } from "./scale.ts";

const LAYERS = ["a", "b", "c"];

export async function year(servers: Servers, asked?: number): Promise<Line[]> {
  const lines: Line[] = [];
  for (const [work, timed] of [
    ["`simulate` of a year", false],
    ["The same, with a duration for each task", true],
  ] as const) {
    const projects = SIZES.map((size) => layersOf(servers, Math.round(size / LAYERS.length), timed));
    const simulate = (project: string): ReturnType<typeof command> =>
      command(project, ["simulate", join(project, "year.json"), "--json"]);
    const results = await alternate(projects, { usual: 3, asked }, simulate);
    const [, small = 0, large = 0] = results.map((each) => median(each.map(({ ms }) => ms)));
    const whole = { work: "… the whole command", tidegate: "", against: "", ...within(large / small, 12) };
    lines.push(...growthLines(work, results).toSpliced(1, 0, whole));
  }
  return lines;
}

/** Below the first layer, each task waits for three that lie far apart in the layer above. */
function layersOf(servers: Servers, width: number, timed: boolean): string {
  const folder = servers.newFolder();
  writeProject(folder, "year", {
    "layers.ts": `import { schedule, task } from "tidegate";
export const on = schedule("nightly", { every: "day", at: "02:00" });
const inputs = (above, index) => [...new Set([index, index * 7 + 1, index * 13 + 5].map((at) => above[at % ${width}]))];
const layer = (above, name) =>
  Array.from({ length: ${width} }, (_, index) => task(name + index, { ...(above ? { after: inputs(above, index) } : { on }), run() {} }));
export default ${JSON.stringify(LAYERS)}.reduce(layer, null);`,
  });
  const names = LAYERS.flatMap((layer) => Array.from({ length: width }, (_, index) => layer + index));
  const runs = timed ? names.map((task, index) => ({ task, takes: `${60 + ((index * 7919) % 3000)}s` })) : [];
  writeFileSync(join(folder, "year.json"), JSON.stringify({ from: "2027-01-01", to: "2028-01-01", runs }));
  return folder;
}
