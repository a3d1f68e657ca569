// One Temporal Schedule for each named schedule. It only starts a tick, which asks the rules what is due.
import { ScheduleAlreadyRunning, ScheduleNotFoundError, type ScheduleOptions } from "@temporalio/client";
import { digest } from "../rules/deploy/digest.ts";
import type { ScheduleSpec } from "../rules/manifest.ts";
import { scheduleInWords } from "../rules/time/words.ts";
import type { TickInput } from "../workflows/inputs.ts";
import { scheduleId, taskQueue, tickWorkflowId } from "./ids.ts";
import { asSummary } from "./labels.ts";
import { compileSchedule } from "./schedule-spec.ts";
import { ignoring, type Temporal } from "./temporal.ts";
import { updateUnlessChanged } from "./update-schedule.ts";

const MAX_TRIES = 5;

const compiled = new WeakMap<ScheduleSpec, { options: ScheduleOptions; digest: string }>();

/** The Schedule as it should be, and a digest by which to tell whether it is. */
export function wantedSchedule(project: string, schedule: ScheduleSpec): { options: ScheduleOptions; digest: string } {
  const known = compiled.get(schedule);
  if (known) return known;
  const words = scheduleInWords(schedule);
  const input: TickInput = { project, schedule: schedule.name };
  const options: ScheduleOptions = {
    scheduleId: scheduleId(project, schedule.name),
    spec: compileSchedule(schedule),
    action: {
      type: "startWorkflow",
      workflowType: "tick",
      workflowId: tickWorkflowId(project, schedule.name),
      taskQueue: taskQueue(project),
      args: [input],
      staticSummary: asSummary(`${schedule.name}: ${words}`),
    },
    // One tick makes up for any number that were missed, since it works from the schedule's cursor.
    policies: { overlap: "BUFFER_ONE", catchupWindow: "1m", pauseOnFailure: false },
    state: { note: words.slice(0, 1000) },
  };
  const wanted = { options, digest: digest(options) };
  compiled.set(schedule, wanted);
  return wanted;
}

/** Creates or updates a Schedule. One that an operator has paused stays paused, with their note. */
export async function putSchedule(temporal: Temporal, options: ScheduleOptions): Promise<void> {
  const created = await temporal
    .call((client) => client.schedule.create(options))
    .catch(ignoring(ScheduleAlreadyRunning));
  if (created) return;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const updated = await temporal.call((client) =>
      updateUnlessChanged(client, options.scheduleId, ({ state }) => ({
        ...options,
        state: state.paused ? state : { ...options.state },
      })),
    );
    if (updated) return;
  }
  throw new Error(`Schedule ${options.scheduleId} was changed by someone else during each of ${MAX_TRIES} updates.`);
}

export async function deleteSchedule(temporal: Temporal, project: string, name: string): Promise<void> {
  await temporal
    .call((client) => client.schedule.getHandle(scheduleId(project, name)).delete())
    .catch(ignoring(ScheduleNotFoundError));
}

export async function scheduleState(
  temporal: Temporal,
  project: string,
  name: string,
): Promise<"active" | "paused" | "missing"> {
  const found = await temporal
    .call((client) => client.schedule.getHandle(scheduleId(project, name)).describe())
    .catch(ignoring(ScheduleNotFoundError));
  if (!found) return "missing";
  return found.state.paused ? "paused" : "active";
}
