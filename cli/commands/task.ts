// The commands that look at one task.

import type { Command } from "commander";
import colors from "picocolors";
import type { Graph, TaskDetail } from "../../operations/queries/shapes/tasks.ts";
import type { PartitionValues } from "../../rules/partitions/partition.ts";
import { countsInWords } from "../../rules/why/states.ts";
import { wholeNumber } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { Api } from "../client/api.ts";
import { type Paging, paged, printPage } from "../client/listing.ts";
import { treeLines } from "../client/reasons.ts";
import { partitionOption } from "../client/selection.ts";
import {
  duration,
  edgesInWords,
  facts,
  flaggedStatus,
  fullName,
  runInWords,
  section,
  standingInWords,
  took,
  triggerInWords,
  when,
} from "../client/views.ts";
import { counted } from "../text.ts";

export function task(command: Command, cli: Cli): void {
  command
    .argument("<task>")
    .option("--code", "also print each node's code")
    .action(async (name: string, { code }: { code?: boolean }) => {
      const detail = await new Api(cli).call("GET /v1/tasks/{name}", { of: name });
      const sources = detail.nodes.flatMap((node) => ["", colors.bold(`Node ${node.name}`), node.source]);
      cli.print(detail, () => [...taskLines(detail), ...(code ? sources : [])]);
    });
}

function taskLines(detail: TaskDetail): string[] {
  const setting = (name: TaskDetail["overridden"][number]): string | null =>
    detail.overridden.includes(name)
      ? `${detail[name]} (an override of ${detail.declared[name] ?? "none"})`
      : detail[name];
  const parameters = Object.entries(
    (detail.params?.properties ?? {}) as Record<string, { type?: string; default?: unknown }>,
  );
  return [
    colors.bold(fullName(detail)),
    facts({
      Description: detail.description,
      File: detail.file,
      Mode: setting("mode"),
      Priority: setting("priority"),
      Owner: setting("owner"),
      "Resource group": setting("resourceGroup"),
      Per: detail.per?.join(", "),
      Pool: detail.pool,
      Tags: detail.tags.join(", "),
      Periods: `by ${detail.grain} in ${detail.timeZone}; the current one is ${detail.currentPeriod}`,
      Overlap: detail.overlap + (detail.afterPrevious ? ", after the previous period" : ""),
      Timeout: duration(detail.timeoutMs),
      ...detail.otherOptions,
      "Paused partitions": detail.pausedPartitions > 0 ? `${detail.pausedPartitions}: see tidegate grid` : undefined,
      "Paused periods": detail.heldPeriods.join(", "),
      Updated: when(detail.updatedAt),
      "Last run": detail.lastRun && runInWords(detail.lastRun),
    }),
    ...section("Triggers", detail.triggers, { Trigger: ({ name }) => name, Starts: triggerInWords }),
    ...section("Nodes", detail.nodes, {
      Node: ({ name, optional, disabled }) => name + (disabled ? " (disabled)" : optional ? " (optional)" : ""),
      Kind: ({ kind }) => kind,
      After: ({ after }) => edgesInWords(after),
      Attempts: ({ retry }) => retry.attempts,
      Timeout: ({ timeoutMs }) => duration(timeoutMs),
    }),
    ...section("Parameters", parameters, {
      Name: ([name]) => name,
      Type: ([, schema]) => schema.type?.toString(),
      Default: ([, schema]) => JSON.stringify(schema.default),
    }),
    ...section("Next firings", detail.nextFirings, { Period: ({ period }) => period, At: ({ at }) => when(at) }),
  ];
}

export function periods(command: Command, cli: Cli): void {
  paged(command.argument("<task>"), 30)
    .option("--through <key>", "the last period (default: the next to fall due)")
    .addOption(partitionOption())
    .action(
      async (
        of: string,
        { through, partition, ...paging }: Paging & { through?: string; partition?: PartitionValues },
      ) =>
        printPage(
          cli,
          await new Api(cli).list("GET /v1/tasks/{name}/periods", { of, query: { through, partition } }, paging),
          {
            Period: ({ period }) => period,
            Due: ({ dueAt }) => when(dueAt),
            State: ({ run, partitions }) =>
              partitions ? countsInWords({ counts: partitions }) : run && flaggedStatus(run),
            Runs: ({ runs }) => runs,
            Took: ({ run, partitions }) => (run && !partitions ? took(run.startedAt, run.endedAt) : null),
          },
        ),
    );
}

export function versions(command: Command, cli: Cli): void {
  const deploy = wholeNumber(0, Number.MAX_SAFE_INTEGER);
  paged(command.argument("<task>"))
    .option("--diff", "show how two versions differ (default: the last two)")
    .option("--from <deploy>", "the earlier one to compare", deploy)
    .option("--to <deploy>", "the later one", deploy)
    .action(
      async (of: string, { diff, from, to, ...paging }: Paging & { diff?: boolean; from?: number; to?: number }) => {
        const api = new Api(cli);
        if (diff || (from ?? to) !== undefined) {
          const answer = await api.call("GET /v1/tasks/{name}/diff", { of, query: { from, to } });
          const parts = answer.parts.flatMap(({ name, patch }) => [colors.bold(name), patch]);
          return cli.print(answer, () => (parts.length > 0 ? parts : "They are the same."));
        }
        printPage(cli, await api.list("GET /v1/tasks/{name}/versions", { of }, paging), {
          Deploy: (version) => version.deploy,
          Name: ({ name }) => name,
          At: ({ deployedAt }) => when(deployedAt),
          By: ({ deployedBy }) => deployedBy,
          Commit: ({ commit }) => commit,
        });
      },
    );
}

export function graph(command: Command, cli: Cli): void {
  command
    .argument("<task>")
    .option("--up <levels>", "how far upstream", wholeNumber(0, 100), 3)
    .option("--down <levels>", "how far downstream", wholeNumber(0, 100), 3)
    .option("--period <key>", "show the state of the periods that this one needs, and that need it")
    .action(async (of: string, query: { up: number; down: number; period?: string }) => {
      const answer = await new Api(cli).call("GET /v1/tasks/{name}/graph", { of, query });
      cli.print(answer, () => [
        ...[colors.bold("Upstream"), ...graphLines(answer, "to"), ""],
        ...[colors.bold("Downstream"), ...graphLines(answer, "from")],
        ...(answer.hidden > 0 ? [`${counted(answer.hidden, "neighbour")} hidden from this token.`] : []),
        ...(answer.truncated ? ["It is too large to show whole: ask for fewer levels."] : []),
      ]);
    });
}

/** One side of the graph as a tree, following edges from their `near` end. What is met twice is opened once. */
function graphLines({ vertices, edges }: Graph, near: "from" | "to"): string[] {
  const byId = new Map(vertices.map((vertex) => [vertex.id, vertex]));
  const leaving = new Map(vertices.map(({ id }) => [id, [] as Graph["edges"]]));
  for (const edge of edges) leaving.get(edge[near])?.push(edge);
  const root = vertices.find(({ level }) => level === 0);
  const opened = new Set<string>();

  const lines = (id: string | undefined, on = "succeeded"): string[] => {
    const vertex = byId.get(id ?? "");
    if (!vertex) return [];
    const own = leaving.get(vertex.id) ?? [];
    const label = [
      vertex.kind === "event" && "event",
      vertex.project === root?.project ? vertex.name : fullName(vertex),
      on !== "succeeded" && `(${on})`,
      standingInWords(vertex),
      (near === "to" ? vertex.moreUp : vertex.moreDown) && "…",
    ]
      .filter(Boolean)
      .join(" ");
    if (opened.has(vertex.id)) return [own.length > 0 ? `${label} (as above)` : label];
    opened.add(vertex.id);
    return [label, ...treeLines(own.map((edge) => lines(near === "to" ? edge.from : edge.to, edge.on)))];
  };
  return lines(root?.id);
}
