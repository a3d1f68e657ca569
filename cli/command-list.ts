import type { Command } from "commander";
import type { Cli } from "./cli.ts";

interface CommandModule {
  /**
   * Adds the command's arguments, options and action. The process ends when the action does, whatever user code has
   * left open. To fail, throw a `Refusal`, or set `process.exitCode`.
   */
  define(command: Command, cli: Cli): void;
}

interface Entry {
  summary: string;
  load(): Promise<CommandModule>;
}

type Family<Name extends string> = () => Promise<Record<NoInfer<Name>, CommandModule["define"]>>;

/** A command that shares its module with others of its kind. */
function among<Name extends string>(load: Family<Name>, name: Name, summary: string): Entry {
  return { summary, load: async () => ({ define: (await load())[name] }) };
}

const families = {
  status: () => import("./commands/status.ts"),
  task: () => import("./commands/task.ts"),
  runDetail: () => import("./commands/run-detail.ts"),
  lists: () => import("./commands/lists.ts"),
  repair: () => import("./commands/repair.ts"),
  backfill: () => import("./commands/backfill.ts"),
  partitions: () => import("./commands/partitions.ts"),
  account: () => import("./commands/login.ts"),
  control: () => import("./commands/control.ts"),
};
const { status, task, runDetail, lists, repair, backfill, control, partitions, account } = families;

/** Only the module of the command that is asked for is loaded. */
export const COMMANDS: Record<string, Entry> = {
  init: { summary: "write a small working project", load: () => import("./commands/init.ts") },
  check: { summary: "report every fault in the definitions", load: () => import("./commands/check.ts") },
  next: { summary: "show when a task's schedules fire", load: () => import("./commands/next.ts") },
  simulate: { summary: "play the project in virtual time", load: () => import("./commands/simulate.ts") },
  diff: { summary: "show what the changes since a git ref will do", load: () => import("./commands/diff.ts") },
  dev: { summary: "run the whole stack, and deploy on save", load: () => import("./commands/dev.ts") },
  deploy: { summary: "store the definitions, and start their schedules", load: () => import("./commands/deploy.ts") },
  worker: { summary: "run the project's workflows and nodes", load: () => import("./commands/worker.ts") },
  serve: { summary: "serve the API and the console", load: () => import("./commands/serve.ts") },
  doctor: { summary: "check connections, workers and Schedules", load: () => import("./commands/doctor.ts") },

  status: among(status, "status", "count runs, and show what has failed, is late or is waiting"),
  watch: among(status, "watch", "print runs as they change"),
  why: { summary: "say why a period has not run, and how to fix it", load: () => import("./commands/why.ts") },
  tasks: { summary: "find tasks", load: () => import("./commands/tasks.ts") },
  task: among(task, "task", "show a task: settings, triggers, nodes and next firings"),
  periods: among(task, "periods", "list a task's periods with their state"),
  grid: among(partitions, "grid", "show a task's partitions against its periods"),
  graph: among(task, "graph", "show what is upstream and downstream of a task"),
  versions: among(task, "versions", "list a task's versions, or compare two"),
  runs: { summary: "find runs", load: () => import("./commands/runs.ts") },
  show: among(runDetail, "show", "show a run: nodes, attempts, statistics and what released it"),
  logs: among(runDetail, "logs", "print a run's log"),
  output: among(runDetail, "output", "print what a node returned"),
  items: among(runDetail, "items", "list the items of a run's loops"),
  "dirty-rows": among(runDetail, "dirtyRows", "list the rows that a run set aside"),
  plans: among(lists, "plans", "list plans, or show one"),
  schedules: among(lists, "schedules", "list schedules"),
  calendars: among(lists, "calendars", "list calendars"),
  dimensions: among(partitions, "dimensions", "list dimensions"),
  members: among(partitions, "members", "list, add or retire a dimension's members"),
  events: among(lists, "events", "list events, or show one"),
  occurrences: among(lists, "occurrences", "list an event's occurrences, and who consumed each"),
  audit: among(lists, "audit", "list who did what, and when"),
  deploys: among(lists, "deploys", "list deploys"),
  projects: among(lists, "projects", "list projects"),

  run: { summary: "run tasks for a period", load: () => import("./commands/run.ts") },
  retry: among(repair, "retry", "run again, whole or from a node"),
  terminate: among(repair, "terminate", "stop runs"),
  "mark-success": among(repair, "markSuccess", "count periods as succeeded, run or no run"),
  waive: among(repair, "waive", "let a period go on without one input"),
  approve: among(repair, "approve", "let a run go on that waits for an approval"),
  reject: among(repair, "reject", "refuse that approval"),
  backfill: among(backfill, "backfill", "run a range of periods"),
  backfills: among(backfill, "backfills", "list, follow or cancel backfills"),
  pause: among(control, "pause", "pause tasks, a plan, or single periods"),
  resume: among(control, "resume", "resume them"),
  set: among(control, "set", "override tasks' mode, priority, owner or resource group"),
  clear: among(control, "clear", "go back to the declared settings"),
  event: { summary: "send, revoke or change events", load: () => import("./commands/event.ts") },
  import: { summary: "write declarations from a spreadsheet", load: () => import("./commands/import.ts") },
  token: { summary: "create, list or revoke tokens", load: () => import("./commands/token.ts") },
  grant: { summary: "give roles to people and groups, list or revoke them", load: () => import("./commands/grant.ts") },
  login: among(account, "login", "sign in to TIDEGATE_URL with a browser"),
  logout: among(account, "logout", "end that session"),
};
