import type { Command } from "commander";
import colors from "picocolors";
import type { ExplanationView, ReasonView } from "../../operations/queries/shapes/runs.ts";
import type { Cli } from "../cli.ts";
import { Api } from "../client/api.ts";
import { reasonLines, withFullName } from "../client/reasons.ts";
import { plain } from "../text.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<task>", "its name; another project's is PROJECT/NAME")
    .option("--period <key>", "the period (default: the task's current one)")
    .action(async (task: string, query: { period?: string }) => {
      const explanation = await new Api(cli).call("GET /v1/tasks/{name}/why", { of: task, query });
      for (const reason of [explanation.reason, ...explanation.rootCauses]) nameProjects(reason, task.includes("/"));
      cli.print(explanation, () => explanationLines(explanation));
    });
}

/** A fix names tasks as their own project does. Asked from outside it, a bare name could mean another task. */
function nameProjects(reason: ReasonView, isOutside: boolean): void {
  const { subject, fix, because } = reason;
  if (subject && fix && (isOutside || subject.name.startsWith("-"))) reason.fix = withFullName(fix, subject);
  for (const cause of because) nameProjects(cause, isOutside);
}

function explanationLines({ reason, rootCauses }: ExplanationView): string[] {
  const fixLine = (label: string, fix: string | null): string[] => (fix ? [`${label} ${colors.cyan(plain(fix))}`] : []);
  if (reason.because.length === 0) return [...reasonLines(reason), ...fixLine("Fix:", reason.fix)];
  return [
    ...reasonLines(reason),
    "",
    colors.bold(rootCauses.length === 1 ? "Root cause" : "Root causes"),
    ...rootCauses.flatMap(({ summary, fix }) => [`  ${plain(summary)}`, ...fixLine("    Fix:", fix)]),
    ...fixLine(
      reason.code === "inputs" || reason.code === "previous" ? "\nTo go on without them:" : "\nThen:",
      reason.fix,
    ),
  ];
}
