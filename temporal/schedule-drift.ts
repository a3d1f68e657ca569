import { ScheduleNotFoundError } from "@temporalio/client";
import type { Schedule } from "../rules/catalog/catalog.ts";
import { scheduleId } from "./ids.ts";
import { wantedSchedule } from "./schedules.ts";
import { ignoring, type Temporal } from "./temporal.ts";

/** Temporal's clock may be ahead of ours, so it may already have fired a tick that we still expect. */
const MARGIN_MS = 10_000;

/**
 * How a Temporal Schedule differs from the deployed one, or `undefined`. Extra firings are fine, as they make no run.
 */
export async function driftOf(
  temporal: Temporal,
  project: string,
  { spec, timetable }: Schedule,
): Promise<string | undefined> {
  const { options } = wantedSchedule(project, spec);
  const found = await temporal
    .call((client) => client.schedule.getHandle(options.scheduleId).describe())
    .catch(ignoring(ScheduleNotFoundError));
  if (!found) return "is missing";
  if (found.state.paused) return "is paused";
  const { workflowType, taskQueue, args } = found.action;
  const { action } = options;
  if (
    JSON.stringify([workflowType, taskQueue, args]) !==
    JSON.stringify([action.workflowType, action.taskQueue, action.args])
  )
    return "starts something else";
  const ticks = found.info.nextActionTimes.map((time) => time.getTime());
  for (const { at } of timetable.firings(Date.now() + MARGIN_MS, (ticks.at(-1) ?? Number.POSITIVE_INFINITY) + 1))
    if (!ticks.includes(at)) return `would miss ${new Date(at).toISOString()}`;
  return undefined;
}

/** The names of the project's Schedules in Temporal. The list lags a few seconds behind changes. */
export function listedSchedules(temporal: Temporal, project: string): Promise<string[]> {
  const prefix = scheduleId(project, "");
  return temporal.call(async (client) => {
    const names: string[] = [];
    for await (const { scheduleId: id } of client.schedule.list())
      if (id.startsWith(prefix)) names.push(id.slice(prefix.length));
    return names;
  });
}
