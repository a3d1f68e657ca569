// Follows runs and backfills to their end. Leaving, by Ctrl-C or otherwise, does not stop them.
import { setTimeout } from "node:timers/promises";
import colors from "picocolors";
import type { QueryOf } from "../../api/contract.ts";
import type { BackfillView, LogPage, RunView } from "../../operations/queries/shapes/runs.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Cli } from "../cli.ts";
import type { Api } from "./api.ts";
import { reasonLines } from "./reasons.ts";
import { painted, runInWords, taskLabel, when } from "./views.ts";

const POLL_MS = 500;
/** A minute's worth, which sees a server through a restart. */
const MAX_TRIES = 120;
const QUIET_SECONDS = 5;
const BLOCKED_NAMED = 20;
const BAR_WIDTH = 30;

type LogLine = LogPage["items"][number];

async function retryingOutages<Answer>(ask: () => Promise<Answer>): Promise<Answer> {
  for (let tries = 1; ; tries++) {
    try {
      return await ask();
    } catch (error) {
      const passes = error instanceof Refusal && (error.kind === "unavailable" || error.kind === "busy");
      if (!passes || tries >= MAX_TRIES) throw error;
      await setTimeout(POLL_MS);
    }
  }
}

export function logText({ at, node, attempt, level, message }: LogLine): string {
  const paint = { debug: colors.gray, info: colors.gray, warn: colors.yellow, error: colors.red }[level];
  return `${paint(`${when(at)} ${node}${attempt > 1 ? `#${attempt}` : ""} ${level}`)}  ${message}`;
}

/** Gives each line until the run has ended. When the log falls silent because the run is held up, it says by what. */
export async function followLog(
  cli: Cli,
  api: Api,
  id: string,
  show: (line: LogLine) => void,
  filter: QueryOf<"GET /v1/runs/{id}/logs"> = {},
): Promise<void> {
  const query = { ...filter, wait: QUIET_SECONDS };
  let told = "";
  for (;;) {
    const { items, tail, ended } = await retryingOutages(() => api.call("GET /v1/runs/{id}/logs", { of: id, query }));
    for (const line of items) show(line);
    if (ended) return;
    query.cursor = tail;
    const holdUp = items.length > 0 ? told : await retryingOutages(() => holdUpOf(api, id));
    if (holdUp && holdUp !== told) cli.warn(holdUp);
    told = holdUp;
  }
}

async function holdUpOf(api: Api, id: string): Promise<string> {
  const { project, task, period, endedAt } = await api.call("GET /v1/runs/{id}", { of: id });
  const { reason } = await api.call("GET /v1/tasks/{name}/why", { of: `${project}/${task}`, query: { period } });
  return endedAt || reason.runId !== id || reason.code === "running" ? "" : reasonLines(reason).join("\n");
}

/** Shows the log of a single run, or else each run's end. Fails the command unless all succeed. */
export async function awaitRuns(cli: Cli, api: Api, runs: RunView[]): Promise<RunView[]> {
  const ended: RunView[] = [];
  for (const { id } of runs) {
    await followLog(cli, api, id, (line) => runs.length === 1 && cli.say(logText(line)));
    const run = await retryingOutages(() => api.call("GET /v1/runs/{id}", { of: id }));
    if (run.status !== "succeeded") process.exitCode = 1;
    cli.say(runInWords(run));
    ended.push(run);
  }
  return ended;
}

/** Shows a progress bar for each in turn. Fails the command unless every period succeeds. */
export async function awaitBackfills(cli: Cli, api: Api, backfills: { id: string }[]): Promise<BackfillView[]> {
  const ended: BackfillView[] = [];
  for (const { id } of backfills) {
    for (let shown = ""; ; await setTimeout(POLL_MS)) {
      const backfill = await retryingOutages(() => api.call("GET /v1/backfills/{id}", { of: id }));
      const bar = progressBar(backfill);
      if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${bar}${backfill.status === "running" ? "" : "\n"}`);
      else if (bar !== shown) cli.warn(bar);
      shown = bar;
      if (backfill.status === "running") continue;
      if (backfill.succeeded < backfill.total) process.exitCode = 1;
      if (backfill.unsuccessful > 0) cli.warn(`See which with: tidegate runs --backfill ${id}`);
      if (backfill.blocked > 0) cli.warn(blockedInWords(backfill));
      ended.push(backfill);
      break;
    }
  }
  return ended;
}

function blockedInWords({ blocked, blockedPeriods }: BackfillView): string {
  const named = blockedPeriods.slice(0, BLOCKED_NAMED);
  const more = blocked > named.length ? ` and ${blocked - named.length} more` : "";
  return `Not run, since an input failed: ${named.join(", ")}${more}. Retry the input and backfill again, or add --force.`;
}

function progressBar(backfill: BackfillView): string {
  const { status, total, succeeded, unsuccessful, blocked } = backfill;
  const task = taskLabel(backfill);
  const done = succeeded + unsuccessful + blocked;
  const bar = "█".repeat(Math.floor((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, "░");
  return `${task} ${bar} ${done}/${total} ${painted(status)}${unsuccessful > 0 ? `, ${unsuccessful} unsuccessful` : ""}`;
}
