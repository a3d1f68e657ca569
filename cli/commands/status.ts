// The commands that look at the whole installation.

import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { Command } from "commander";
import type { Changes } from "../../api/contract.ts";
import type { RunView } from "../../operations/queries/shapes/runs.ts";
import { Refusal } from "../../rules/refusal.ts";
import { wholeNumber } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { Api } from "../client/api.ts";
import { isoInstant } from "../client/values.ts";
import {
  brief,
  type Columns,
  facts,
  painted,
  RUN_COLUMNS,
  runInWords,
  section,
  taskLabel,
  when,
} from "../client/views.ts";

const PERIOD_COLUMNS: Columns<Pick<RunView, "task" | "partition" | "period">> = {
  Task: taskLabel,
  Period: ({ period }) => period,
};

function titled(title: string, listed: number, total: number, hasMore = false): string {
  return listed < total || hasMore ? `${title} (${listed} of ${hasMore ? "over " : ""}${total})` : title;
}

export function status(command: Command, cli: Cli): void {
  command
    .option("--since <instant>", "count the runs that ended since then (default: 24 hours ago)", isoInstant)
    .option("--in <project>", "in this project")
    .option("--limit <count>", "list this many of each kind (default: 100)", wholeNumber(1, 1000))
    .action(async ({ since, limit, in: project }: { since?: string; limit?: number; in?: string }) => {
      const dashboard = await new Api(cli, project).call("GET /v1/dashboard", { query: { since, limit } });
      const { tasks, runs, totals, failed, warned, late, waiting, unfired, channels } = dashboard;
      const counts = Object.entries(runs).flatMap(([name, count]) => (count > 0 ? `${count} ${painted(name)}` : []));
      cli.print(dashboard, () => [
        facts({
          Tasks: `${tasks.total}, of which ${tasks.paused} paused and ${tasks.dryRun} dry-run`,
          Runs: `${counts.join(", ") || "none"} since ${when(dashboard.since)}`,
          Stale: totals.stale > 0 ? `${totals.stale}: see tidegate runs --stale` : null,
        }),
        ...section("Notices that have not arrived", channels, {
          Channel: ({ project, channel }) => `${project}/${channel}`,
          Unsent: ({ unsent, since }) => (since ? `${unsent} since ${when(since)}` : "0"),
          Reason: ({ error, refused }) =>
            brief([error ?? [], refused.map((each) => `Refused ${each}`)].flat().join("; ")),
        }),
        ...section(titled("Failed, and not run again", failed.length, totals.failed), failed, RUN_COLUMNS),
        ...section(titled("Warnings", warned.length, totals.warned), warned, {
          Run: ({ id }) => id,
          ...PERIOD_COLUMNS,
          Found: ({ warnings }) => brief(warnings.map(({ node, summary }) => `${node}: ${summary}`).join(" ")),
        }),
        ...section(titled("Late", late.length, totals.late, totals.moreLate), late, {
          ...PERIOD_COLUMNS,
          Deadline: ({ deadlineAt, missed }) => `${when(deadlineAt)} ${missed ? "missed" : "at risk"}`,
          Status: ({ run }) => painted(run?.status ?? "no run"),
        }),
        ...section(
          titled("Waiting", waiting.length + unfired.length, totals.waiting + totals.unfired),
          [...waiting, ...unfired],
          {
            ...PERIOD_COLUMNS,
            For: ({ waitingFor }) => brief(waitingFor),
          },
        ),
      ]);
    });
}

export function watch(command: Command, cli: Cli): void {
  command.option("--in <project>", "in this project").action(async (options: { in?: string }) => {
    const { body } = await new Api(cli, options.in).open("GET /v1/changes");
    let event = "";
    const show = (line: string): void => {
      if (line.startsWith("event:")) event = line.slice("event:".length).trim();
      if (event === "ready" && line.startsWith("data:")) cli.warn("Watching runs. Ctrl-C stops.");
      if (event !== "runs" || !line.startsWith("data:")) return;
      const { items, more }: Changes["runs"] = JSON.parse(line.slice("data:".length));
      for (const run of items) cli.printItem(run, () => runInWords(run));
      if (more) cli.warn("More runs changed than can be shown. `tidegate runs` lists them.");
    };
    await new Promise((ended) =>
      createInterface(Readable.from(body ?? []))
        .on("line", show)
        .on("close", ended)
        .on("error", ended),
    );
    throw new Refusal("unavailable", "The server ended the stream.", { fix: "Run the command again." });
  });
}
