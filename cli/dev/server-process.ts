import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { Refusal } from "../../rules/refusal.ts";

const START_TIMEOUT_MS = 120_000;
const STOP_GRACE_MS = 5_000;
const PROBE_INTERVAL_MS = 50;
const KEPT_OUTPUT_CHARACTERS = 2_000;

export interface ServerCommand {
  name: string;
  program: string;
  args: string[];
  /** `detached` keeps the terminal's Ctrl-C from the server, so that its clients can be stopped first. */
  spawn?: { detached?: boolean; uid?: number; gid?: number; cwd?: string };
  stopSignal?: NodeJS.Signals;
  /** Rejects until the server can work. */
  probe(): Promise<unknown>;
}

export interface ServerProcess {
  pid: number | undefined;
  ready: Promise<void>;
  /** Resolves, with the end of its output, when the process has gone. */
  exited: Promise<string>;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Starts a server that ends, at the latest, when this process exits. */
export function spawnServer(command: ServerCommand): ServerProcess {
  const child = execa(command.program, command.args, {
    ...command.spawn,
    stdin: "ignore",
    all: true,
    buffer: false,
    reject: false,
  });
  let output = "";
  child.all.setEncoding("utf8").on("data", (text: string) => {
    output = (output + text).slice(-KEPT_OUTPUT_CHARACTERS);
  });

  let running = true;
  const kill = (): boolean => child.kill("SIGKILL");
  process.once("exit", kill);
  const exited = child.then((result) => {
    running = false;
    process.off("exit", kill);
    return [result.shortMessage, output.trim()].filter(Boolean).join("\n");
  });

  async function stop(signal = command.stopSignal ?? "SIGTERM"): Promise<void> {
    child.kill(signal);
    const impatience = setTimeout(kill, STOP_GRACE_MS);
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

  return { pid: child.pid, ready: untilReady(), exited, stop };
}
