#!/usr/bin/env node
import { Command, CommanderError, InvalidArgumentError } from "commander";
import packageJson from "../package.json" with { type: "json" };
import { Refusal } from "../rules/refusal.ts";
import { Cli } from "./cli.ts";
import { COMMANDS } from "./command-list.ts";

const given = process.argv.slice(2);
// Commander's own `help NAME` would describe the command before its module has been loaded.
const words = given[0] === "help" ? [...given.slice(1), "--help"] : given;
const cli = new Cli(words.includes("--json"));

const program = new Command("tidegate")
  .description("A workflow-as-code scheduler for data pipelines.")
  .version(packageJson.version, "-V", "print the version; also `tidegate --version`")
  .option("--project <dir>", "the project's folder (default: the working directory)")
  .option("--env <name>", "the project's environment (default: TIDEGATE_ENV)", environmentName)
  .option("--json", "print only JSON on stdout")
  .helpCommand(false)
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: () => undefined })
  .exitOverride()
  .hook("preSubcommand", async (_program, command) => {
    cli.useProject(program.opts().project);
    // Node processes inherit it.
    if (program.opts().env) process.env.TIDEGATE_ENV = program.opts().env;
    const module = await COMMANDS[command.name()]?.load();
    module?.define(command, cli);
  });
for (const [name, { summary }] of Object.entries(COMMANDS)) program.command(name).description(summary);

function environmentName(name: string): string {
  if (name === "") throw new InvalidArgumentError("Give the name of an environment.");
  return name;
}

function failure(error: unknown): unknown {
  if (!(error instanceof CommanderError)) return error;
  if (error.code === "commander.help") return new Refusal("invalid", "No command was given.");
  return new Refusal("invalid", error.message.replace(/^error: /, ""), { fix: "Add --help to see what it takes." });
}

for (const event of ["uncaughtException", "unhandledRejection"]) {
  process.on(event, (error) => {
    // A command that stays up may have its own way to survive these.
    if (process.listenerCount(event) > 1) return;
    cli.fail(error);
    void cli.exit();
  });
}

try {
  // Only by itself, so that commands can have a --version of their own.
  await program.parseAsync(words.join() === "--version" ? ["-V"] : words, { from: "user" });
} catch (error) {
  if (!(error instanceof CommanderError && error.exitCode === 0)) cli.fail(failure(error));
}
await cli.exit();
