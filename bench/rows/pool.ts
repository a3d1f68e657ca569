// What running a node in a child process costs and gains, against running it in the calling process.
import { availableParallelism } from "node:os";
import { memoryServices } from "../../activities/nodes/memory-services.ts";
import { inThisProcess, type ProjectCode } from "../../activities/nodes/project-code.ts";
import { ProjectProcesses } from "../../activities/processes/project-processes.ts";
import { loadProject } from "../../definitions/load/load.ts";
import { logToStderr } from "../../operations/runtime/log.ts";
import type { NodeSpec } from "../../rules/manifest.ts";
import { jobOf } from "../../test/support/node-attempt.ts";
import { now } from "../mark.ts";
import { alternate, faster, figure, type Line, median, percentile } from "../measure.ts";
import { writeProject } from "../process.ts";
import type { Servers } from "../servers.ts";

const MAX_ADDED_MS = 5;
const TASKS = `import { task } from "tidegate";
export const empty = task("empty", { run: () => null });
export const once = task("once", { idempotent: false, run: () => null });
export const compute = task("compute", {
  run() {
    let sum = 0;
    for (let step = 0; step < 1e8; step++) sum = (sum + step * 7) | 0;
    return sum;
  },
});
`;

export async function pool(servers: Pick<Servers, "newFolder">, rounds?: number): Promise<Line[]> {
  const folder = servers.newFolder();
  writeProject(folder, "pool", { "tasks.ts": TASKS });
  const processes = await ProjectProcesses.open(folder, logToStderr);
  processes.keepWarm();
  const sides = [processes, inThisProcess(await loadProject(folder))];
  const cores = availableParallelism();
  try {
    const [pooled = [], direct = []] = await alternate(sides, { warmUp: 2, usual: 5, asked: rounds }, (side) =>
      timed(side, "compute", cores * 2),
    );
    return [
      await addedTime(sides, "empty", "One node in a warm process"),
      await addedTime(sides, "once", "… with `idempotent: false`"),
      {
        work: `${cores * 2} CPU-bound nodes at once, on ${cores} cores`,
        tidegate: figure(median(pooled), "ms"),
        against: `one process: ${figure(median(direct), "ms")}`,
        ...faster(median(direct) / median(pooled), cores * 0.75),
      },
    ];
  } finally {
    await processes.close();
  }
}

async function addedTime(sides: ProjectCode[], task: string, work: string): Promise<Line> {
  const rounds = { warmUp: 20, usual: 500, asked: undefined };
  const [pooled = [], direct = []] = await alternate(sides, rounds, (side) => timed(side, task, 1));
  const addedMs = median(pooled) - median(direct);
  return {
    work,
    tidegate: `${figure(median(pooled), "ms")}; p95 ${figure(percentile(pooled, 0.95), "ms")}`,
    against: `same process: ${figure(median(direct), "ms")}`,
    ratio: `${figure(addedMs, "ms")} more`,
    target: `< ${MAX_ADDED_MS} ms`,
    met: addedMs < MAX_ADDED_MS,
  };
}

/** How long this many attempts at the task's node take, side by side. */
async function timed(code: ProjectCode, task: string, count: number): Promise<number> {
  const node = code.manifest.tasks.find(({ name }) => name === task)?.nodes[0] as NodeSpec;
  const job = jobOf(task, node.name);
  const start = now();
  const outcomes = await Promise.all(
    Array.from({ length: count }, () => code.runNode(task, node, job, memoryServices())),
  );
  if (outcomes.some(({ status }) => status !== "succeeded"))
    throw new Error(`A node failed: ${JSON.stringify(outcomes)}`);
  return now() - start;
}
