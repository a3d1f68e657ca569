import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { TEMPORAL_SERVER_FLAGS } from "../cli/dev/temporal-server.ts";
import { temporalSettings } from "../temporal/connection.ts";
import { putSchedule, wantedSchedule } from "../temporal/schedules.ts";
import { Temporal } from "../temporal/temporal.ts";
import { scheduleOf } from "./support/random-schedules.ts";
import { startTemporal, temporalAddress } from "./support/servers.ts";

/** Moves a Schedule from 01:00 to 02:00, while an operator pauses it between each of the first reads and its write. */
async function moveWhilePausing(pauses, address = temporalAddress()) {
  const temporal = new Temporal(temporalSettings({ TEMPORAL_ADDRESS: address }));
  const project = `p${randomUUID()}`;
  const optionsAt = (at) => wantedSchedule(project, scheduleOf({ every: "day", at })).options;
  await putSchedule(temporal, optionsAt(60));
  const { schedule, workflowService } = temporal.client;
  const handle = schedule.getHandle(optionsAt(60).scheduleId);
  const update = workflowService.updateSchedule.bind(workflowService);
  let left = pauses;
  vi.spyOn(workflowService, "updateSchedule").mockImplementation(async (request) => {
    if (left-- > 0) {
      await handle.pause("Not tonight");
      await handle.describe();
    }
    return update(request);
  });
  try {
    await putSchedule(temporal, optionsAt(120));
    const { state, info } = await handle.describe();
    return { paused: state.paused, note: state.note, hour: info.nextActionTimes[0].getUTCHours() };
  } finally {
    await handle.delete();
    await temporal.close();
  }
}

test("a pause that comes during an update is kept, and so is the update", async () => {
  expect(await moveWhilePausing(0)).toMatchObject({ paused: false, hour: 2 });
  expect(await moveWhilePausing(2)).toEqual({ paused: true, note: "Not tonight", hour: 2 });
});

test("an update that never gets through fails", async () => {
  await expect(moveWhilePausing(5)).rejects.toThrow("was changed by someone else");
});

test("Temporal's newer scheduler, which refuses a stale update aloud, keeps both too", async () => {
  for (const setting of ["history.enableChasm", "history.enableCHASMSchedulerCreation"])
    TEMPORAL_SERVER_FLAGS.push("--dynamic-config-value", `${setting}=true`);
  const server = await startTemporal();
  onTestFinished(() => server.stop());
  expect(await moveWhilePausing(2, server.address)).toEqual({ paused: true, note: "Not tonight", hour: 2 });
});
