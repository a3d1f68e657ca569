import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { Refusal } from "../../rules/refusal.ts";

const START_TIMEOUT_MS = 120_000;
const STOP_GRACE_MS = 5_000;
const PROBE_INTERVAL_MS = 50;
const KEPT_OUTPUT_CHARACTERS = 2_000;

// The shell becomes the server, and leaves a watchdog reading our end of stdin. That closes when the server ends or
// this process dies, even by kill -9, and the watchdog then kills its own process group: no orphan is ever left.
const WITH_WATCHDOG = 'exec 3<&0; (read -r _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$0" "$@" </dev/null 3<&-';

export interface ServerCommand {
  name: string;
  program: string;
  args: string[];
  spawn?: { uid?: number; gid?: number; cwd?: string };
  stopSignal?: NodeJS.Signals;
  /** Rejects until the server can work. */
  probe(): Promise<unknown>;
}

export interface ServerProcess {
  ready: Promise<void>;
  /** Resolves, with the end of its output, when the process has gone. */
  exited: Promise<string>;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Starts a server that cannot outlive this process. */
export function spawnServer(command: ServerCommand): ServerProcess {
  const child = execa("/bin/sh", ["-c", WITH_WATCHDOG, command.program, ...command.args], {
    ...command.spawn,
    // A group of its own, which the watchdog needs. It also keeps Ctrl-C from the server until its clients have stopped.
    detached: true,
    all: true,
    buffer: false,
    reject: false,
  });
  let output = "";
  child.all.setEncoding("utf8").on("data", (text: string) => {
    output = (output + text).slice(-KEPT_OUTPUT_CHARACTERS);
  });

  let running = true;
  const exited = child.then((result) => {
    running = false;
    return `${command.program} ended with ${result.signal ?? `status ${result.exitCode}`}.\n${output}`.trim();
  });

  async function stop(signal = command.stopSignal ?? "SIGTERM"): Promise<void> {
    child.kill(signal);
    const impatience = setTimeout(() => child.kill("SIGKILL"), STOP_GRACE_MS);
    await exited;
    clearTimeout(impatience);
  }

  async function untilReady(): Promise<void> {
    for (const deadline = Date.now() + START_TIMEOUT_MS; running && Date.now() < deadline; ) {
      try {
        await command.probe();
        return;
      } catch {
        await sleep(PROBE_INTERVAL_MS);
      }
    }
    await stop("SIGKILL");
    throw new Refusal("unavailable", `${command.name} did not start.\n${await exited}`);
  }

  return { ready: untilReady(), exited, stop };
}
