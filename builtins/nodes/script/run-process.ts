import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { endSession, guardSession, LINE_LENGTH, Refusal } from "../../../extend.ts";
import { readLines } from "./lines.ts";

/** How long output may trail the script's end, as from a `tee` that it started. */
const DRAIN_MS = 1000;
/** How long a process may take to end, when the script has told it to and has not waited. */
const SETTLE_MS = 1000;

// Holds the command back until the watchdog is there.
const LAUNCHER = 'read -r guarded && exec "$@" </dev/null';

export interface ProcessPlan {
  command: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** A folder to remove if the worker dies. */
  scratch: string;
  signal: AbortSignal;
  graceMs: number;
  onLine(stream: "stdout" | "stderr", line: string): void;
}

/** Gives the exit code or the fatal signal, once nothing that the command started is alive. */
export async function runProcess(plan: ProcessPlan): Promise<number | string> {
  const { command, cwd, env, signal } = plan;
  signal.throwIfAborted();
  const child = spawn("/bin/sh", ["-c", LAUNCHER, "tidegate", ...command], { cwd, env, detached: true });
  await once(child, "spawn");
  const leader = child.pid as number;
  const closed = once(child, "close");
  const drained = (): Promise<unknown> => Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
  for (const stream of ["stdout", "stderr"] as const) {
    // More is read than is logged, so that a secret which straddles the cut is still recognised.
    readLines(child[stream], LINE_LENGTH * 2, (line) => plan.onLine(stream, line));
  }
  child.stdin.on("error", () => {}); // The launcher was killed, which its exit will show.

  let lostWork = false;
  let release: (() => void) | undefined;
  try {
    release = await guardSession(leader, plan.scratch);
    child.stdin.end("guarded\n");
    await once(child, "exit", { signal });
    await drained();
  } finally {
    const succeeded = child.exitCode === 0 && !signal.aborted;
    const leftSome = await endSession(leader, plan.graceMs, succeeded ? SETTLE_MS : 0);
    lostWork = succeeded && leftSome;
    release?.();
    await drained();
    for (const stream of child.stdio) stream?.destroy();
    await closed;
  }
  if (lostWork) {
    throw new Refusal("invalid", "The script ended while processes that it had started were still running.", {
      fix: "They were stopped. End the script with `wait` if their work matters, or `kill` them in it if not.",
    });
  }
  return child.exitCode ?? String(child.signalCode);
}
