import type { Command } from "commander";
import { DefinitionFaults } from "../../definitions/options/faults.ts";
import type { Cli } from "../cli.ts";
import { warnOfEnvironment } from "../environment.ts";
import { counted } from "../text.ts";

export function define(command: Command, cli: Cli): void {
  command.action(async () => {
    const named = process.env.TIDEGATE_ENV;
    const first = await cli.load(cli.project, { environment: named || ((names) => names[0]) });
    const environments = first.environments?.filter((name) => !named || name === named) ?? [];
    const variablesRead = new Set(first.variablesRead);
    for (const environment of environments.slice(1)) {
      const other = await cli.load(cli.project, { environment }).catch((error) => {
        throw inEnvironment(environment, error);
      });
      for (const name of other.variablesRead ?? []) variablesRead.add(name);
    }
    warnOfEnvironment(cli, first.manifest, [...variablesRead]);
    const { project, tasks, plans, schedules, events } = first.manifest;
    const counts = { tasks: tasks.length, plans: plans.length, schedules: schedules.length, events: events.length };
    cli.print({ project, ...counts, ...(environments.length > 0 && { environments }), faults: [] }, () => {
      const parts = Object.entries(counts).map(([kind, count]) => counted(count, kind.slice(0, -1)));
      const hint = tasks.length === 0 ? " Only what a module under definitions/ exports is loaded." : "";
      const where = environments.length > 0 ? ` (${environments.join(", ")})` : "";
      return `No faults in project "${project}"${where}: ${parts.join(", ")}.${hint}`;
    });
  });
}

function inEnvironment(name: string, error: unknown): unknown {
  if (!(error instanceof DefinitionFaults)) return error;
  return new DefinitionFaults(
    error.faults.map((fault) => ({ ...fault, message: `with --env ${name}, ${fault.message}` })),
  );
}
