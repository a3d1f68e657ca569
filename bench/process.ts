// Starting the measured processes, and asking them what they have used.
import { EventEmitter, once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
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

/** Runs Node with `args`, and waits until it answers on `port`. */
export async function startService(args: string[], port: number, env: Record<string, string>): Promise<Service> {
  const url = `http://127.0.0.1:${port}`;
  const child = execa(process.execPath, [PROBE, ...args], {
    env: { ...env, TIDEGATE_TOKEN: TOKEN },
    ipc: true,
    buffer: false,
    stdout: "ignore",
    stderr: "inherit",
  });
  let stopping = false;
  const ended = child.catch((error) => stopping || Promise.reject(error));
  const [marks, usages] = [new EventEmitter<{ mark: [Mark] }>(), new EventEmitter<{ usage: [Usage] }>()];
  child.on("message", (message: Mark | Usage) =>
    "at" in message ? marks.emit("mark", message) : usages.emit("usage", message),
  );
  await until(async () => (await fetch(`${url}/readyz`).catch(() => undefined))?.ok === true);
  return {
    url,
    marks,
    async usage() {
      child.send("usage");
      return (await once(usages, "usage"))[0];
    },
    async request(path, body) {
      const method = body === undefined ? "GET" : "POST";
      const response = await fetch(`${url}/v1/${path}`, { method, headers: HEADERS, body: JSON.stringify(body) });
      if (!response.ok) throw new Error(`${method} ${path} failed: ${await response.text()}`);
      return response.json();
    },
    async stop() {
      stopping = true;
      child.kill("SIGKILL");
      await ended;
    },
  };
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
