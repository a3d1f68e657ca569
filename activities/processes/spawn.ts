// Starts a node process, and sees to it that neither it nor anything that it started outlives the worker.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { extname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isOwnCredential } from "../../rules/own-settings.ts";
import { endSession, guardSession } from "../nodes/process-session.ts";

const EXTENSION = extname(import.meta.url);
const PROGRAM = fileURLToPath(new URL(`./child${EXTENSION}`, import.meta.url));
/** How long a dead process's last messages may take, if something that it started still holds its pipes. */
const DRAIN_MS = 1000;
/** Windows ends a process with its parent by itself, and has no sessions. */
const HAS_SESSIONS = process.platform !== "win32";

/** Why a process ended. `words` continues "Its process …". */
export interface Death {
  kind: "exit" | "memory" | "signal" | "blocked" | "retired";
  words: string;
  /** Where `process.exit()` was called. */
  stack?: string;
}

export interface Spawned {
  child: ChildProcess;
  /** Resolves once the process is sure to die with the worker. Run no users' code before. */
  guarded: Promise<unknown>;
  /** Resolves once the process, and all that it started, has gone. */
  ended: Promise<Death>;
}

export function spawnNodeProcess(memoryMiB: number | null): Spawned {
  const child = fork(PROGRAM, [], {
    execArgv: [...inheritedFlags(), ...(memoryMiB === null ? [] : [`--max-old-space-size=${memoryMiB}`])],
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOwnCredential(name))),
    serialization: "advanced",
    stdio: ["ignore", "pipe", "pipe", "ipc"],
    // In its own session, Ctrl-C does not reach it, and what it starts can be found.
    detached: HAS_SESSIONS,
  });
  let isOutOfMemory = false;
  child.stdout?.on("data", (chunk: Buffer) => process.stdout.write(chunk));
  child.stderr?.on("data", (chunk: Buffer) => {
    isOutOfMemory ||= /FATAL ERROR: .*(out of memory|Allocation failed)|Fatal JavaScript invalid size/.test(
      chunk.toString(),
    );
    process.stderr.write(chunk);
  });
  // A process that spins never sees its channel close, so a watchdog kills it.
  const guarded = once(child, "spawn").then(() => (HAS_SESSIONS ? guardSession(child.pid as number) : undefined));

  async function untilGone(): Promise<Death> {
    const closed = new Promise((resolve) => child.once("close", resolve));
    const [release, [code, signal]] = await Promise.all([guarded, once(child, "exit")]);
    if (release) await endSession(child.pid as number, 0).then(release);
    await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
    if (signal === null) return { kind: "exit", words: `exited with code ${code}, as after process.exit()` };
    if (isOutOfMemory) return outOfMemory(memoryMiB);
    const hint = signal === "SIGKILL" ? ", as happens when the machine runs out of memory" : "";
    return { kind: "signal", words: `was killed by ${signal}${hint}` };
  }
  const ended = untilGone().catch((error: Error): Death => {
    child.kill("SIGKILL");
    return { kind: "signal", words: `could not be started (${error.message})` };
  });
  return { child, guarded, ended };
}

export function outOfMemory(limitMiB: number | null): Death {
  return { kind: "memory", words: `ran out of memory${limitMiB === null ? "" : ` (its limit is ${limitMiB} MiB)`}` };
}

function inheritedFlags(): string[] {
  // From source, as in tests, the process needs a TypeScript loader, and none of the test runner's flags.
  if (EXTENSION === ".ts") return [`--import=${pathToFileURL(createRequire(import.meta.url).resolve("tsx"))}`];
  // A debugger's port can be opened only once.
  return process.execArgv.filter((flag) => !flag.startsWith("--inspect"));
}
