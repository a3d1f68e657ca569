import type { Command } from "commander";
import colors from "picocolors";
import { wholeNumber } from "../arguments.ts";
import { type Cli, failureText } from "../cli.ts";
import type { DevOptions, DevStack } from "../dev/stack.ts";
import { firstSignal } from "../signals.ts";
import { table } from "../text.ts";

const DEFAULT_PORT = 7400;
const HIGHEST_PORT = 65_535;
const STOP_TIMEOUT_MS = 30_000;

export function define(command: Command, cli: Cli): void {
  command
    .option("--port <number>", "the API's port; 0 takes any free one", wholeNumber(0, HIGHEST_PORT), DEFAULT_PORT)
    .option("--schedules", "let schedules fire", false)
    .option(
      "--adopt <database>",
      "make the installation in DATABASE_URL one for development; name it as HOST:PORT/NAME",
    )
    .action(async (options: DevOptions) => {
      const interrupted = untilInterrupted(cli);
      // The terminal may close before the stack has stopped.
      process.stderr.on("error", () => {});
      const { startStack } = await import("../dev/stack.ts");
      // An interrupted start needs no undoing: nothing that it began can outlive this process.
      const stack = await Promise.race([startStack(cli, options), interrupted]);
      if (!stack) return;

      // A stray error of a library should not take the stack down.
      process.on("uncaughtException", (error) => cli.warn(failureText(error)));
      announce(cli, stack, options);
      const loss = await Promise.race([stack.lost, interrupted]);
      if (loss) throw loss;
      cli.say("Stopping. Press Ctrl-C again to stop at once.");
      await stack.stop();
    });
}

async function untilInterrupted(cli: Cli): Promise<void> {
  const giveUp = (): void => {
    process.exitCode = 1;
    void cli.exit();
  };
  await firstSignal(["SIGINT", "SIGTERM", "SIGHUP"], giveUp);
  setTimeout(giveUp, STOP_TIMEOUT_MS);
}

function announce(cli: Cli, { url, consoleUrl, temporalUi, faults }: DevStack, { schedules }: DevOptions): void {
  cli.printItem({ url, console: consoleUrl, temporalUi, schedules, faults: faults() }, () =>
    [
      colors.bold("Tidegate is running."),
      table(
        [],
        [
          ["  API", url],
          ["  Console", consoleUrl],
          ["  Temporal UI", temporalUi ?? "that of the server in TEMPORAL_ADDRESS"],
        ],
      ),
      schedules ? "Schedules are on." : "Schedules are off: start with --schedules to let them fire.",
      "Saving a definition deploys it. Ctrl-C stops.",
    ].join("\n"),
  );
}
