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
import { withTreeAt } from "../git-tree.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<git-ref>", "the branch, tag or commit to compare the working tree with")
    .option("--markdown", "print Markdown, with a Mermaid graph, for a pull request")
    .option("--from <instant>", "count runs from this instant (default: now)", instant)
    .action(async (ref: string, { markdown, from = Date.now() }: { markdown?: boolean; from?: number }) => {
      if (markdown && cli.json) throw new Refusal("invalid", "--markdown cannot go with --json.", { fix: "Keep one." });
      const after = (await cli.load()).manifest;
      const diff = diffManifests(await manifestAt(ref, cli), after, from);
      cli.print(diff, () => (markdown ? renderMarkdown(diff) : renderText(diff)));
    });
}

function manifestAt(ref: string, cli: Cli): Promise<Manifest | null> {
  return withTreeAt(cli.project, ref, async (copy) => {
    try {
      return isProject(copy) ? (await cli.load(copy, { packagesFrom: cli.project })).manifest : null;
    } catch (error) {
      if (!(error instanceof DefinitionFaults)) throw error;
      throw new Refusal("invalid", `The definitions at "${ref}" have faults:\n${error.message}`, {
        fix: "Compare with a commit that passes `tidegate check`, and whose packages are installed.",
      });
    }
  });
}
