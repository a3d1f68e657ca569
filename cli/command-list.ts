import type { Command } from "commander";
import type { Cli } from "./cli.ts";

interface CommandModule {
  /**
   * Adds the command's arguments, options and action. The process ends when the action does, whatever user code has
   * left open. To fail, throw a `Refusal`, or set `process.exitCode`.
   */
  define(command: Command, cli: Cli): void;
}

/** Only the module of the command that is asked for is loaded. */
export const COMMANDS: Record<string, { summary: string; load(): Promise<CommandModule> }> = {
  init: { summary: "write a small working project", load: () => import("./commands/init.ts") },
  check: { summary: "report every fault in the definitions", load: () => import("./commands/check.ts") },
  next: { summary: "show when a task's schedules fire", load: () => import("./commands/next.ts") },
  simulate: { summary: "play the project in virtual time", load: () => import("./commands/simulate.ts") },
  diff: { summary: "show what the changes since a git ref will do", load: () => import("./commands/diff.ts") },
  dev: { summary: "run the whole stack, and deploy on save", load: () => import("./commands/dev.ts") },
  deploy: { summary: "store the definitions, and start their schedules", load: () => import("./commands/deploy.ts") },
  worker: { summary: "run the project's workflows and nodes", load: () => import("./commands/worker.ts") },
  serve: { summary: "serve the API and the console", load: () => import("./commands/serve.ts") },
  why: { summary: "say why a period has not run, and how to fix it", load: () => import("./commands/why.ts") },
  runs: { summary: "find runs", load: () => import("./commands/runs.ts") },
  run: { summary: "run tasks for a period", load: () => import("./commands/run.ts") },
  event: { summary: "send, revoke or change events", load: () => import("./commands/event.ts") },
};
