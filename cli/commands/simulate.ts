import { readFileSync, statSync } from "node:fs";
import type { Command } from "commander";
import { messageOf } from "../../definitions/options/faults.ts";
import { Refusal } from "../../rules/refusal.ts";
import { declaredDurations } from "../../simulation/durations.ts";
import { findTask } from "../../simulation/names.ts";
import { type RunSummary, summaryOf } from "../../simulation/report.ts";
import { runScenario } from "../../simulation/run-scenario.ts";
import { readScenario } from "../../simulation/scenario.ts";
import { wholeNumber } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { counted } from "../text.ts";
import { timelineOf } from "../timeline.ts";

const LARGEST_FILE_MB = 50;

interface Options {
  from?: string;
  to?: string;
  task?: string[];
  lines: number;
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("[scenario]", "a JSON file of what happens, and of how runs behave")
    .option("--from <instant>", "when the project is first deployed; UTC unless it has an offset")
    .option("--to <instant>", "when to stop (excluded)")
    .option("--task <name>", "show only this task; repeatable", (name, names: string[] = []) => [...names, name])
    .option("--lines <n>", "the most lines of timeline", wholeNumber(0, 100_000), 100)
    .action(async (file: string | undefined, { from, to, task: names, lines }: Options) => {
      if (file === undefined && (from === undefined || to === undefined)) {
        throw new Refusal("invalid", "There is nothing to simulate.", {
          fix: "Name a scenario file, or give both --from and --to.",
        });
      }
      const given = { ...(file !== undefined && readObject(file)), ...(from && { from }), ...(to && { to }) };
      const scenario = readScenario(given, file ?? "simulate");
      const unreached = scenario.steps.filter(({ at }) => at >= scenario.to).length;
      if (unreached > 0) cli.warn(`Left out: ${counted(unreached, "step")} at or after "to".`);

      const { manifest, tasks } = await cli.load();
      const simulator = runScenario(manifest, scenario, declaredDurations(tasks));
      const only = names && new Set(names.map((name) => findTask(simulator.project, name)));
      if (!cli.json) return cli.say(timelineOf(simulator, only, lines).join("\n"));
      function* summaries(): Generator<RunSummary> {
        const { ledger } = simulator;
        for (const run of ledger.runs.rows())
          if (only?.has(ledger.taskOf(run)) ?? true) yield summaryOf(simulator, run);
      }
      await cli.printJsonList("runs", summaries());
    });
}

function readObject(file: string): object {
  try {
    if (statSync(file).size > LARGEST_FILE_MB * 2 ** 20) throw new Error(`it is over ${LARGEST_FILE_MB} MB`);
    const value: unknown = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)));
    if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
    throw new Error('it must be an object with "from" and "to"');
  } catch (error) {
    throw new Refusal("invalid", `Cannot read the scenario ${file}: ${messageOf(error)}.`, {
      fix: "Name a file of plain JSON, saved as UTF-8, without comments or trailing commas.",
    });
  }
}
