// Short ways to tell a story in virtual time. Times are UTC, in 2027.
import type { EventOptions } from "../definitions/declare/event.ts";
import { type ScheduleOptions, schedule } from "../definitions/declare/schedule.ts";
import { type TaskOptions, task } from "../definitions/declare/task.ts";
import { type AnyTask, type Simulation, type SimulationOptions, simulate } from "./simulation.ts";

let schedules = 0;

export function job(
  name: string,
  options: Omit<TaskOptions, "run" | "nodes" | "per"> & Pick<EventOptions, "per"> = {},
): AnyTask {
  return task(name, { ...options, run: () => undefined });
}

export function every(options: ScheduleOptions): ReturnType<typeof schedule> {
  return schedule(`schedule-${++schedules}`, options);
}

export function daily(at: string, options: object = {}): ReturnType<typeof schedule> {
  return every({ every: "day", at, ...options });
}

/** `03-01T02:00`, or a time on 1 March. */
export function at(time: string): string {
  return time.includes("-") ? `2027-${time}` : `2027-03-01T${time}`;
}

export function start(declarations: unknown[], from = "00:00", config?: SimulationOptions["config"]): Simulation {
  return simulate(declarations, { from: at(from), config });
}

/** Each run as `PERIOD[#NUMBER] STATUS [START]`, without the year, and without the start's date if it is 1 March. */
export function told(simulation: Simulation, subject: AnyTask): string[] {
  return simulation.runs(subject).map(({ period, number, status, startedAt }) => {
    const started = startedAt ? ` ${startedAt.slice(5, 16).replace("03-01T", "")}` : "";
    return `${period.replace("2027-", "")}${number > 1 ? `#${number}` : ""} ${status}${started}`;
  });
}
