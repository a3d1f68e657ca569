import type { Command } from "commander";
import colors from "picocolors";
import type { ExplanationView } from "../../operations/queries/shapes/runs.ts";
import type { Cli } from "../cli.ts";
import { Api } from "../client/api.ts";
import { reasonLines } from "../client/reasons.ts";
import { partitionOption } from "../client/selection.ts";
import { plain } from "../text.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<task>", "its name; another project's is PROJECT/NAME")
    .option("--period <key>", "the period (default: the task's current one)")
    .addOption(partitionOption())
    .action(async (task: string, query: { period?: string }) => {
      const explanation = await new Api(cli).call("GET /v1/tasks/{name}/why", { of: task, query });
      cli.print(explanation, () => explanationLines(explanation));
    });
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
      rootCauses.some(({ fix }) => fix === reason.fix) ? null : reason.fix,
    ),
  ];
}
