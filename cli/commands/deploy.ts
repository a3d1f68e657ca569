import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { type Command, Option } from "commander";
import colors from "picocolors";
import { renderMarkdown } from "../../definitions/diff/render-markdown.ts";
import { renderText } from "../../definitions/diff/render-text.ts";
import type { Deployed } from "../../operations/deploy/deploy.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Cli } from "../cli.ts";
import { findDeployTarget } from "../deploy-target.ts";
import { inEnvironmentWords, requireNamedEnvironment, warnOfEnvironment } from "../environment.ts";
import { counted } from "../text.ts";

interface Options {
  dryRun?: boolean;
  preview?: boolean;
  markdown?: boolean;
  commit?: string;
  changeEnv?: boolean;
}

export function define(command: Command, cli: Cli): void {
  command
    .option("--dry-run", "show how it differs from what is deployed, and change nothing")
    .addOption(new Option("--preview", "the same as --dry-run").implies({ dryRun: true }))
    .option("--markdown", "with --dry-run: print Markdown, for a pull request")
    .option("--commit <id>", "the commit to record (default: git's HEAD)")
    .option("--change-env", "allow another environment than the one that is deployed there")
    .action(async ({ dryRun, markdown, commit: given, changeEnv }: Options) => {
      if (markdown && (cli.json || !dryRun))
        throw new Refusal("invalid", "--markdown needs --dry-run, and cannot go with --json.");
      const [target, { manifest, variablesRead = [] }, commit] = await Promise.all([
        findDeployTarget(cli),
        cli.load(),
        given ?? headCommit(cli.project),
      ]);
      requireNamedEnvironment(manifest);
      warnOfEnvironment(cli, manifest, variablesRead);
      cli.warn(`${dryRun ? "Comparing with" : "Deploying to"} ${target.name}.`);
      const deployed = await target.deploy({ manifest, commit, dryRun, changeEnvironment: changeEnv });
      const { diff, warnings } = deployed;
      const unsettled = unsettledLines(deployed);
      cli.print({ ...deployed, target: target.name }, () => [
        diff ? (markdown ? renderMarkdown : renderText)(diff) : summary(deployed, inEnvironmentWords(manifest)),
        ...(markdown && unsettled.length > 0 ? ["", "```", ...unsettled.slice(1), "```"] : unsettled),
      ]);
      for (const warning of warnings) cli.warn(`${colors.yellow("warning:")} ${warning}`);
    });
}

/** Ends in "-dirty" if tracked files differ from it. Outside a repository there is none. */
function headCommit(cwd: string): Promise<string | null> {
  return promisify(execFile)("git", ["describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"], { cwd }).then(
    ({ stdout }) => stdout.trim(),
    () => null,
  );
}

function summary({ project, changed, tasks: { total, ...changes } }: Deployed, where: string): string {
  if (!changed) return `Project "${project}"${where} is deployed already. Nothing changed.`;
  const details = Object.entries(changes).map(([change, count]) => counted(count, change, change));
  return `Deployed project "${project}"${where}: ${counted(total, "task")}, ${details.join(", ")}.`;
}

function unsettledLines({ unsettled }: Deployed): string[] {
  return unsettled.flatMap(({ task: name, from, through, count, neededBy, commands }) => [
    "",
    `${name} has ${counted(count, "period")} from before it was deployed, ${from} through ${through}, needed by ${neededBy.join(", ")}. Run either:`,
    ...commands.map((command) => `  ${command}`),
  ]);
}
