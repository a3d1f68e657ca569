// Tidegate as it runs in production, on loopback: real command-line processes on servers of their own.
import { randomUUID } from "node:crypto";
import { appendFileSync, cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { execa, type ResultPromise } from "execa";
import { startPostgres, startTemporal, steadyPort } from "../support/private-servers.ts";
import { buildCopy, type Guard } from "./build-copy.ts";
import type { LossyNetwork } from "./lossy-network.ts";
import { type Entry, note, readJournal } from "./project/journal.ts";

const HOST = "127.0.0.1";
const WORKING = /The (worker is running|API is listening)/;

/** A process that is started again whenever it ends, as a supervisor would. */
export class Supervised {
  child!: ResultPromise;
  /** Resolves once the current process says that it works. */
  ready!: Promise<void>;
  /** The output of each process that ended without having been told to. */
  readonly crashes: string[] = [];
  readonly #spawn: () => ResultPromise;
  #stopped = false;

  constructor(spawn: () => ResultPromise) {
    this.#spawn = spawn;
    this.#start();
  }

  /** Resolves, with how it ended, once its successor has been started. */
  async signal(signal: NodeJS.Signals) {
    const { child } = this;
    child.kill(signal);
    return await child;
  }

  stop(signal: NodeJS.Signals = "SIGKILL") {
    this.#stopped = true;
    return this.signal(signal);
  }

  #start(): void {
    const child = this.#spawn();
    this.child = child;
    const working = new Promise<void>((resolve) => child.stderr?.on("data", (text) => WORKING.test(text) && resolve()));
    const replaced = child.then(({ stderr }) => {
      // One that finds a server away as it starts is meant to exit.
      const wasRefused = !WORKING.test(String(stderr)) && /cannot be reached/.test(String(stderr));
      if (!child.killed && !wasRefused) this.crashes.push(String(stderr).slice(-500));
      if (this.#stopped) return;
      this.#start();
      return this.ready;
    });
    this.ready = Promise.race([working, replaced]);
  }
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

interface ClusterOptions {
  size?: number;
  without?: Guard | undefined;
  /** What the processes reach both servers through. */
  network?: LossyNetwork;
  /** The folder that PostgreSQL keeps its data under. */
  postgresDisk?: string;
}

export async function startCluster({ size = 2, without, network, postgresDisk }: ClusterOptions = {}) {
  const folder = mkdtempSync(join(tmpdir(), "tidegate-chaos-"));
  const [project, journalPath] = [join(folder, "project"), join(folder, "journal.jsonl")];
  cpSync(join(import.meta.dirname, "project"), project, { recursive: true });
  writeFileSync(journalPath, "");
  const [main, postgres, temporal] = await Promise.all([
    buildCopy(folder, without),
    startPostgres({}, postgresDisk),
    startTemporal(),
  ]);
  const token = randomUUID();
  const routed = async (address: string): Promise<string> => {
    const port = /:(\d+)/.exec(address)?.[1] as string;
    return network ? address.replace(`:${port}`, `:${await network.route(Number(port))}`) : address;
  };
  const settings = {
    PATH: process.env.PATH,
    DATABASE_URL: await routed(postgres.url),
    TEMPORAL_ADDRESS: await routed(temporal.address),
    TIDEGATE_TOKEN: token,
    TIDEGATE_HEARTBEAT_TIMEOUT: "5s",
    CHAOS_JOURNAL: journalPath,
  };

  /** With none of the caller's own settings, which could lead it to other servers. */
  const tidegate = (args: string[], env: Record<string, string> = {}): ResultPromise => {
    const child = execa(process.execPath, [main, ...args], {
      cwd: project,
      env: { ...settings, ...env },
      extendEnv: false,
      reject: false,
      killSignal: "SIGKILL",
      forceKillAfterDelay: false,
    });
    child.stderr.on("data", (text) => appendFileSync(join(folder, "processes.log"), `${args[0]} ${child.pid} ${text}`));
    return child;
  };

  // All start at once on an empty database, so their migrations race.
  const ports = await Promise.all(Array.from({ length: size }, steadyPort));
  const apis = ports.map((port) => new Supervised(() => tidegate(["serve", "--port", `${port}`])));
  const workers = ports.map(() => new Supervised(() => tidegate(["worker"])));
  const processes = [...apis, ...workers];
  const stop = async (keepFolder = false): Promise<void> => {
    await Promise.all(processes.map((each) => each.stop()));
    await Promise.all([postgres.stop(), temporal.stop()]);
    if (!keepFolder) rmSync(folder, { recursive: true });
  };
  const first = await tidegate(["deploy"]);
  const deployedAt = Date.now();
  if (first.failed) {
    await stop();
    throw new Error(`The first deploy failed: ${first.stderr}`);
  }
  await Promise.all(processes.map(({ ready }) => ready));

  const urls = ports.map((port) => `http://${HOST}:${port}`);
  return {
    ...{ folder, postgres, temporal, apis, workers, urls, deployedAt, tidegate, stop },
    crashes: (): string[] => processes.flatMap(({ crashes }) => crashes),
    note: (entry: Entry): void => note(journalPath, entry),
    journal: (): Entry[] => readJournal(journalPath),
    request: (api: number, path: string, body?: object, headers = {}): Promise<Response> =>
      fetch(urls[api % size] + path, {
        method: body ? "POST" : "GET",
        headers: { authorization: `Bearer ${token}`, "content-type": "application/json", ...headers },
        body: body && JSON.stringify(body),
      }),
  };
}

/** The first truthy value, or `undefined` if there is none in time. */
export async function until<Value>(limitMs: number, look: () => Value | Promise<Value>): Promise<Value | undefined> {
  for (const deadline = Date.now() + limitMs; Date.now() < deadline; await setTimeout(100)) {
    const value = await look();
    if (value) return value;
  }
  return undefined;
}
