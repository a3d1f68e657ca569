import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { counted } from "../text.ts";

export function define(command: Command, cli: Cli): void {
  command.action(async () => {
    const { project, tasks, plans, schedules, events } = (await cli.load()).manifest;
    const counts = { tasks: tasks.length, plans: plans.length, schedules: schedules.length, events: events.length };
    cli.print({ project, ...counts, faults: [] }, () => {
      const parts = Object.entries(counts).map(([kind, count]) => counted(count, kind.slice(0, -1)));
      const hint = tasks.length === 0 ? " Only what a module under definitions/ exports is loaded." : "";
      return `No faults in project "${project}": ${parts.join(", ")}.${hint}`;
    });
  });
}
