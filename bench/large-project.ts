// A generated project of any size, written out as people write theirs.
import { execa } from "execa";
import { writeProject } from "./process.ts";
import type { Servers } from "./servers.ts";

const TASKS_IN_FILE = 100;

/** A hundred two-node tasks. Ten wait for the schedule and an event, and the others for two of the ten before them. */
export function moduleOf(file: number, retries = 2): string {
  const tasks = Array.from({ length: TASKS_IN_FILE }, (_, index) => {
    const row = index - (index % 10);
    const trigger =
      row === 0 ? "on: nightly, after: [landed]" : `after: [t${index - 10}, t${row - 10 + ((index + 1) % 10)}]`;
    return `export const t${index} = task("task-${file}-${index}", {
  ${trigger}, owner: "team-${file % 20}", retry: { attempts: ${index === 0 ? retries : 2} },
  nodes(node) {
    const extract = node("extract", { run: ({ period }) => ({ table: \`stage_${file}_${index}_\${period.key}\` }) });
    node("load", { after: { extract }, run: ({ input }) => input.extract.table.length });
  },
});`;
  });
  return ['import { task } from "tidegate";', 'import { landed, nightly } from "./shared.ts";', ...tasks].join("\n");
}

export function sharedModule(timing: string): string {
  return `import { event, schedule } from "tidegate";
export const nightly = schedule("nightly", ${timing});
export const landed = event("landed", { cycle: "day" });`;
}

const NIGHTLY = sharedModule('{ every: "day", at: "02:00" }');

/** A git repository whose working tree differs from its commit in one task. */
export async function projectOf(servers: Servers, size: number): Promise<string> {
  const folder = servers.newFolder();
  const files = Array.from({ length: size / TASKS_IN_FILE }, (_, file) => [`tasks-${file}.ts`, moduleOf(file)]);
  writeProject(folder, `scale-${size}`, { "shared.ts": NIGHTLY, ...Object.fromEntries(files) });
  const git = execa({ cwd: folder });
  await git`git init`;
  await git`git add .`;
  await git`git -c user.name=bench -c user.email=bench@example.com -c commit.gpgSign=false commit -m tasks`;
  if (size > 0) writeProject(folder, `scale-${size}`, { "tasks-0.ts": moduleOf(0, 3) });
  return folder;
}
