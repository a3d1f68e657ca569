import { createInterface } from "node:readline";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { NO_SETTINGS } from "./no-settings.ts";

/** Runs a `tidegate dev --json` command line in a process group of its own, as a terminal would, until it is ready. */
export async function startDev([program, ...args], options = {}) {
  const child = execa(program, args, {
    ...options,
    env: { ...NO_SETTINGS, ...options.env },
    detached: true,
    reject: false,
  });
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  let running = true;
  const ended = child.finally(() => {
    running = false;
  });
  const signal = (name) => {
    if (running) process.kill(-child.pid, name);
    return ended;
  };
  onTestFinished(() => signal("SIGTERM"));

  const line = await new Promise((resolve) => {
    createInterface(child.stdout).once("line", resolve).once("close", resolve);
  });
  if (!line?.startsWith('{"url"')) throw new Error(`dev did not start: ${(await ended).stderr}`);
  return { ...JSON.parse(line), signal, ended, stderr: () => stderr };
}
