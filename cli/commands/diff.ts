import type { Command } from "commander";
import { diffManifests } from "../../definitions/diff/diff-manifests.ts";
import { renderMarkdown } from "../../definitions/diff/render-markdown.ts";
import { renderText } from "../../definitions/diff/render-text.ts";
import { isProject } from "../../definitions/load/load.ts";
import { DefinitionFaults } from "../../definitions/options/faults.ts";
import type { Manifest } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";
import { instant } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { inEnvironmentWords, warnOfEnvironment } from "../environment.ts";
import { withTreeAt } from "../git-tree.ts";

interface Options {
  againstEnv?: string;
  markdown?: boolean;
  from?: number;
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("[git-ref]", "the branch, tag or commit to compare the working tree with")
    .option("--against-env <name>", "compare with this environment, at the commit or else in the working tree")
    .option("--markdown", "print Markdown, with a Mermaid graph, for a pull request")
    .option("--from <instant>", "count runs from this instant (default: now)", instant)
    .action(async (ref: string | undefined, { markdown, againstEnv, from = Date.now() }: Options) => {
      if (markdown && cli.json) throw new Refusal("invalid", "--markdown cannot go with --json.", { fix: "Keep one." });
      if (ref === undefined && !againstEnv) {
        throw new Refusal("invalid", "There is nothing to compare with.", { fix: "Give a git ref, or --against-env." });
      }
      const after = (await cli.load()).manifest;
      if (againstEnv && !after.environment) {
        throw new Refusal("invalid", "The project declares no environments.", { fix: "Leave out --against-env." });
      }
      warnOfEnvironment(cli, after, []);
      const environment = againstEnv ?? after.environment?.name;
      const before =
        ref === undefined
          ? (await cli.load(cli.project, { environment })).manifest
          : await manifestAt(ref, environment, cli);
      if (after.environment) cli.warn(`Showing what changes${inEnvironmentWords(after)}.`);
      const diff = diffManifests(before, after, from);
      cli.print(diff, () => (markdown ? renderMarkdown(diff) : renderText(diff)));
    });
}

function manifestAt(ref: string, environment: string | undefined, cli: Cli): Promise<Manifest | null> {
  return withTreeAt(cli.project, ref, async (copy) => {
    try {
      return isProject(copy) ? (await cli.load(copy, { packagesFrom: cli.project, environment })).manifest : null;
    } catch (error) {
      if (!(error instanceof DefinitionFaults)) throw error;
      throw new Refusal("invalid", `The definitions at "${ref}" have faults:\n${error.message}`, {
        fix: "Compare with a commit that passes `tidegate check`, and whose packages are installed.",
      });
    }
  });
}
