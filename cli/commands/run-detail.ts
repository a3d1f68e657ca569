// The commands that look at one run.
import { type Command, Option } from "commander";
import type { LogPage, NodeRunView, RunDetail } from "../../operations/queries/shapes/runs.ts";
import { ITEM_STATUSES, type ItemStatus } from "../../rules/nodes/items.ts";
import type { Cli } from "../cli.ts";
import { Api } from "../client/api.ts";
import { followLog, logText } from "../client/follow.ts";
import { type Paging, paged, printPage } from "../client/listing.ts";
import { findRun, partitionOption } from "../client/selection.ts";
import {
  brief,
  edgesInWords,
  facts,
  OCCURRENCE_COLUMNS,
  painted,
  RUN_COLUMNS,
  runInWords,
  section,
  took,
  when,
} from "../client/views.ts";
import { plain } from "../text.ts";

function onOneRun<Options>(
  command: Command,
  cli: Cli,
  look: (api: Api, id: string, options: Options) => Promise<void>,
): void {
  command
    .argument("<run-or-task>", "a run's id, or a task's name for its newest run")
    .option("--period <key>", "with a task: the newest run for this period")
    .addOption(partitionOption())
    .action(async (name: string, options: Options & { period?: string }) => {
      const api = new Api(cli);
      await look(api, await findRun(api, name, options), options);
    });
}

export function show(command: Command, cli: Cli): void {
  onOneRun(command, cli, async (api, of) => {
    const run = await api.call("GET /v1/runs/{id}", { of });
    cli.print(run, () => runLines(run));
  });
}

function runLines(run: RunDetail): string[] {
  const errors = run.nodes.flatMap(({ name, attempts }) =>
    attempts.flatMap(({ error, startedAt }, index) => (error ? { name, attempt: index + 1, startedAt, error } : [])),
  );
  const checks = run.nodes.flatMap(({ name, check }) => (check ? { name, ...check } : []));
  const samples = checks.flatMap(({ name, rows }) => rows.map((row) => ({ name, row })));
  const loads = run.nodes.flatMap(({ name, statistics }) => (statistics ? { name, ...statistics } : []));
  return [
    runInWords(run),
    facts({
      Run: run.id,
      Cause: run.cause + (run.by ? `, by ${run.by}` : ""),
      Flags: [
        run.replaced && "replaced",
        run.stale && "stale",
        run.dry && "dry",
        run.aside && "aside",
        run.until && `until ${run.until}`,
      ]
        .filter(Boolean)
        .join(", "),
      Scheduled: when(run.scheduledAt),
      Started: when(run.startedAt),
      Took: took(run.startedAt, run.endedAt),
      Parameters: Object.keys(run.params).length > 0 ? JSON.stringify(run.params) : null,
      Downstream: run.downstream,
      Waived: run.waived.join(", "),
      Backfill: run.backfill,
      "Invoked by": run.invoker,
      "Retried as": run.retriedAs,
      Workflow: run.workflowId,
    }),
    ...section("Nodes", run.nodes, {
      Node: ({ name }) => name,
      After: ({ after }) => edgesInWords(after),
      Status: ({ status, wait }) => painted(wait ? "waiting" : status),
      Attempts: ({ attempts }) => attempts.length,
      Took: ({ attempts, endedAt }) => took(attempts[0]?.startedAt, endedAt),
      Reason: ({ reason, keptFrom }) => (keptFrom ? `kept from ${keptFrom}` : brief(reason)),
    }),
    ...run.nodes.flatMap(({ name, wait }) => (wait ? ["", ...waitLines(name, wait)] : [])),
    ...section("Failed attempts", errors, {
      Node: ({ name, attempt }) => `${name}#${attempt}`,
      Started: ({ startedAt }) => when(startedAt),
      Error: ({ error }) => brief(error),
    }),
    ...section("Checks", checks, {
      Check: ({ name }) => name,
      Result: ({ status }) => status,
      Found: ({ summary }) => summary,
    }),
    ...section("Sample rows", samples, { Check: ({ name }) => name, Row: ({ row }) => brief(JSON.stringify(row)) }),
    ...section("Statistics", loads, {
      Node: ({ name }) => name,
      Read: ({ read }) => read,
      Written: ({ written }) => written,
      Filtered: ({ filtered = 0 }) => filtered,
      Dirty: ({ dirty }) => Object.values(dirty).reduce((sum, count) => sum + count, 0),
      Titles: ({ titles = 0 }) => titles,
      Blanks: ({ blanks = 0 }) => blanks,
      Bytes: ({ bytes }) => bytes,
      "Rows/s": ({ rowsPerSecond }) => Math.round(rowsPerSecond),
    }),
    ...section("Released by runs", run.releasedBy.runs, RUN_COLUMNS),
    ...section("Released by occurrences", run.releasedBy.occurrences, OCCURRENCE_COLUMNS),
    ...section("It released", run.released, RUN_COLUMNS),
  ];
}

export function logs(command: Command, cli: Cli): void {
  type Line = LogPage["items"][number];
  command
    .option("-f, --follow", "go on until the run ends; with --json, one object a line")
    .option("--node <node>", "only this node's lines")
    .option("--item <id>", "only the lines of this item of a loop; `tidegate items` lists the ids")
    .option("--level <level>", "only debug, info, warn or error, and above");
  onOneRun(
    command,
    cli,
    async (api, of, { follow, node, item, level }: Partial<Line> & { follow?: boolean; item?: string }) => {
      if (follow)
        return followLog(cli, api, of, (line) => cli.printItem(line, () => logText(line)), { node, item, level });
      const log = await api.list("GET /v1/runs/{id}/logs", { of, query: { node, item, level } });
      cli.print(log, () => (log.items.length > 0 ? log.items.map(logText) : "Nothing was logged."));
    },
  );
}

export function output(command: Command, cli: Cli): void {
  command.option("--node <node>", "the node; a task declared with `run` has one, named run", "run");
  onOneRun(command, cli, async (api, of, { node }: { node: string }) => {
    const answer = await api.call("GET /v1/runs/{id}/output", { of, query: { node } });
    cli.print(answer, () => JSON.stringify(answer.output, null, 2));
  });
}

export function items(command: Command, cli: Cli): void {
  paged(command)
    .option("--node <node>", "only this node's")
    .addOption(new Option("--status <status>", "only those that stand so").choices(ITEM_STATUSES));
  onOneRun(command, cli, async (api, of, options: Paging & { node?: string; status?: ItemStatus }) => {
    const query = { node: options.node, status: options.status && [options.status] };
    printPage(cli, await api.list("GET /v1/runs/{id}/items", { of, query }, options), {
      Node: ({ node }) => node,
      Index: ({ index }) => index,
      Item: ({ item }) => brief(item),
      Status: ({ status }) => painted(status),
      Attempts: ({ attempts }) => attempts.length,
      Error: ({ attempts }) => brief(attempts.at(-1)?.error ?? null),
      Id: ({ id }) => id,
    });
  });
}

export function dirtyRows(command: Command, cli: Cli): void {
  paged(command).option("--node <node>", "only this node's");
  onOneRun(command, cli, async (api, of, options: Paging & { node?: string }) =>
    printPage(cli, await api.list("GET /v1/runs/{id}/dirty-rows", { of, query: { node: options.node } }, options), {
      Node: ({ node }) => node,
      Line: ({ line }) => line,
      Reason: ({ reason }) => brief(reason),
      Row: ({ row }) => brief(JSON.stringify(row)),
    }),
  );
}

function waitLines(node: string, wait: NonNullable<NodeRunView["wait"]>): string[] {
  const details = [wait.note, wait.question?.text].flatMap((text) => (text ? text.split("\n") : []));
  return [
    `${node} waits for ${plain(wait.for)}, since ${when(wait.since)}.`,
    ...details.map((line) => `  ${plain(line)}`),
  ];
}
