import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, relative, resolve } from "node:path";
import type { Command } from "commander";
import { isProject } from "../../definitions/load/load.ts";
import { DefinitionFaults } from "../../definitions/options/faults.ts";
import { readTable } from "../../operations/actions/read-table.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Cli } from "../cli.ts";
import { readInput } from "../client/values.ts";
import { eventsModule, readEvents } from "../event-table.ts";
import { counted, plain } from "../text.ts";

interface Options {
  out: string;
  encoding?: string;
  force?: boolean;
  preview?: boolean;
}

export function define(command: Command, cli: Cli): void {
  command
    .command("events")
    .description("write event declarations from a table")
    .argument("<file>", "CSV or .xlsx with the columns name and cycle, and perhaps validFor, timeZone and description")
    .option("--out <file>", "the module to write, from the project's folder", "definitions/events.ts")
    .option("--encoding <name>", "of a CSV file (default: UTF-8)")
    .option("--force", "replace the module if it exists")
    .option("--preview", "print the module, and write nothing")
    .action(async (file: string, { out, encoding, force, preview }: Options) => {
      const { events, ignored } = readEvents(await readTable(await readInput(file), encoding));
      if (ignored.length > 0) cli.warn(`These columns were ignored: ${plain(ignored.join(", "))}.`);
      const source = eventsModule(events);
      if (preview) return cli.print({ events, source }, () => source.trimEnd());
      await writeModule(cli, resolve(cli.project, out), source, force);
      const queues = events.filter(({ cycle }) => !cycle).length;
      const note =
        queues > 0 ? ` ${counted(queues, "has no cycle, and is a queue", "have no cycle, and are queues")}.` : "";
      cli.print({ events, file: out }, () => `Wrote ${counted(events.length, "event")} to ${out}.${note}`);
    });
}

/** Takes the module back if it clashes with what the project declares already. */
async function writeModule(cli: Cli, path: string, source: string, force?: boolean): Promise<void> {
  // The loader has the words for a folder that is no project.
  if (!isProject(cli.project)) await cli.load();
  const name = relative(cli.project, path);
  const before = existsSync(path) ? await readFile(path, "utf8") : undefined;
  if (before !== undefined && before !== source && !force)
    throw new Refusal("conflict", `${name} exists.`, { fix: "Name another with --out, or add --force to replace it." });
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, source);
  await cli.load().catch(async (error) => {
    if (!(error instanceof DefinitionFaults && error.message.includes(name)))
      return cli.warn("The project has faults elsewhere: `tidegate check` lists them.");
    await (before === undefined ? rm(path) : writeFile(path, before));
    throw new Refusal("conflict", `Nothing was written:\n${error.message}`, {
      fix: "Take those events out of the table.",
    });
  });
}
