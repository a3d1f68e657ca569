// The commands that look at the whole installation.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { Command } from "commander";
import type { Changes } from "../../api/contract.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Cli } from "../cli.ts";
import { Api } from "../client/api.ts";
import { isoInstant } from "../client/values.ts";
import { brief, type Columns, facts, painted, RUN_COLUMNS, runInWords, section, when } from "../client/views.ts";

const PERIOD_COLUMNS: Columns<{ task: string; period: string }> = {
  Task: ({ task }) => task,
  Period: ({ period }) => period,
};

export function status(command: Command, cli: Cli): void {
  command
    .option("--since <instant>", "count the runs that ended since then (default: 24 hours ago)", isoInstant)
    .option("--in <project>", "in this project")
    .action(async ({ since, in: project }: { since?: string; in?: string }) => {
      const dashboard = await new Api(cli, project).call("GET /v1/dashboard", { query: { since } });
      const { tasks, runs, failed, late, waiting, unfired } = dashboard;
      const counts = Object.entries(runs).flatMap(([name, count]) => (count > 0 ? `${count} ${painted(name)}` : []));
      cli.print(dashboard, () => [
        facts({
          Tasks: `${tasks.total}, of which ${tasks.paused} paused and ${tasks.dryRun} dry-run`,
          Runs: `${counts.join(", ") || "none"} since ${when(dashboard.since)}`,
        }),
        ...section("Failed, and not run again", failed, RUN_COLUMNS),
        ...section("Late", late, {
          ...PERIOD_COLUMNS,
          Deadline: ({ deadlineAt, missed }) => `${when(deadlineAt)} ${missed ? "missed" : "at risk"}`,
          Status: ({ run }) => painted(run?.status ?? "no run"),
        }),
        ...section("Waiting", [...waiting, ...unfired], {
          ...PERIOD_COLUMNS,
          For: ({ waitingFor }) => brief(waitingFor),
        }),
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
