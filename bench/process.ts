// Starting the measured processes, and asking them what they have used.
import { EventEmitter, once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { childrenOf, residentMiB } from "../activities/processes/memory.ts";
import type { Mark } from "./mark.ts";
import { until } from "./measure.ts";

export const TIDEGATE = join(import.meta.dirname, "../dist/cli/main.js");
const PROBE = `--import=${import.meta.resolve("./probe.js")}`;
const TOKEN = "the-token-of-the-benchmark";
export const HEADERS = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };

export interface Usage {
  statements: number;
  /** To PostgreSQL. */
  roundTrips: number;
  temporalCalls: number;
  cpuMs: number;
  peakMiB: number;
}

export interface Service {
  url: string;
  marks: EventEmitter<{ mark: [Mark] }>;
  /** Since it started. */
  usage(): Promise<Usage>;
  request(path: string, body?: unknown): Promise<unknown>;
  stop(): Promise<void>;
}

/** Runs Node once for each list of arguments, and waits until one of them answers on `port`. */
export async function startService(programs: string[][], port: number, env: Record<string, string>): Promise<Service> {
  const url = `http://127.0.0.1:${port}`;
  const marks = new EventEmitter<{ mark: [Mark] }>();
  let stopping = false;
  const processes = programs.map((args) => {
    const child = execa(process.execPath, [PROBE, ...args], {
      env: { ...env, TIDEGATE_TOKEN: TOKEN },
      ipc: true,
      buffer: { stderr: true, stdout: false, ipc: false },
    });
    const usages = new EventEmitter<{ usage: [Usage] }>();
    child.on("message", (usage: Usage) => usages.emit("usage", usage));
    createInterface(child.stdout).on("line", (line) => {
      if (line.startsWith('{"task"')) marks.emit("mark", JSON.parse(line));
    });
    return { child, usages, ended: child.catch((error) => stopping || Promise.reject(error)) };
  });
  await until(async () => (await fetch(`${url}/readyz`).catch(() => undefined))?.ok === true);
  return {
    url,
    marks,
    async usage() {
      const sum: Usage = { statements: 0, roundTrips: 0, temporalCalls: 0, cpuMs: 0, peakMiB: 0 };
      for (const { child, usages } of processes) {
        child.send("usage");
        const [usage] = await once(usages, "usage");
        for (const key of Object.keys(sum) as (keyof Usage)[]) sum[key] += usage[key];
        for (const pid of childrenOf(child.pid as number)) {
          sum.cpuMs += cpuMsOf(pid);
          sum.peakMiB += residentMiB(pid);
        }
      }
      return sum;
    },
    async request(path, body) {
      const method = body === undefined ? "GET" : "POST";
      const response = await fetch(`${url}/v1/${path}`, { method, headers: HEADERS, body: JSON.stringify(body) });
      if (!response.ok) throw new Error(`${method} ${path} failed: ${await response.text()}`);
      return response.json();
    },
    async stop() {
      stopping = true;
      for (const { child } of processes) child.kill("SIGKILL");
      await Promise.all(processes.map(({ ended }) => ended));
    },
  };
}

/** Of a worker's node process, which the probe does not reach. Linux counts it in hundredths of a second. */
function cpuMsOf(pid: string): number {
  const [user, system] = (readFileSync(`/proc/${pid}/stat`, "latin1").split(") ")[1] ?? "").split(" ").slice(11);
  return (Number(user) + Number(system)) * 10;
}

/** As in production: a deploy, then the API and the workers, each in a process of its own. */
export async function startTidegate(
  project: string,
  port: number,
  env: Record<string, string>,
  workers = 1,
): Promise<Service> {
  await command(project, ["deploy"], env);
  const programs = [
    [TIDEGATE, "serve", "--port", `${port}`],
    ...Array.from({ length: workers }, () => [TIDEGATE, "--project", project, "worker"]),
  ];
  return startService(programs, port, env);
}

/** Runs one of Tidegate's commands to its end. */
export async function command(
  project: string,
  args: string[],
  env: Record<string, string> = {},
): Promise<Usage & { ms: number }> {
  const file = `${project}.usage.json`;
  const { durationMs } = await execa(process.execPath, [PROBE, TIDEGATE, "--project", project, ...args], {
    env: { ...env, BENCH_USAGE_FILE: file },
    stdout: "ignore",
  });
  return { ...JSON.parse(readFileSync(file, "utf8")), ms: durationMs };
}

/** `modules` are the files of definitions/, by name. */
export function writeProject(folder: string, project: string, modules: Record<string, string>): void {
  const files = {
    "../tidegate.config.ts": `import { config } from "tidegate";\nexport default config({ project: "${project}" });\n`,
    ...modules,
  };
  for (const [name, text] of Object.entries(files)) {
    const path = join(folder, "definitions", name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}
