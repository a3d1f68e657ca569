// The SDK's update sends no conflict token, so it would undo a pause that came after it had read the Schedule.
import {
  type Client,
  isGrpcServiceError,
  ScheduleClient,
  type ScheduleDescription,
  type ScheduleUpdateOptions,
  type WorkflowService,
} from "@temporalio/client";

const FAILED_PRECONDITION = 9;

class GuardedScheduleClient extends ScheduleClient {
  read: ScheduleDescription | undefined;

  override get workflowService(): WorkflowService {
    const service = super.workflowService;
    const updateSchedule = (request: object): Promise<unknown> =>
      service.updateSchedule({ ...request, conflictToken: this.read?.raw.conflictToken });
    return Object.assign(Object.create(service), { updateSchedule });
  }
}

/** False if something else changed the Schedule first. */
export async function updateUnlessChanged(
  { connection, options: { namespace } }: Client,
  scheduleId: string,
  change: (current: ScheduleDescription) => ScheduleUpdateOptions,
): Promise<boolean> {
  const client = new GuardedScheduleClient({ connection, namespace });
  const handle = client.getHandle(scheduleId);
  try {
    await handle.update((current) => {
      client.read = current;
      return change(current);
    });
  } catch (error) {
    const { cause } = error as Error;
    if (isGrpcServiceError(cause) && cause.code === FAILED_PRECONDITION) return false;
    throw error;
  }
  // Temporal's older scheduler ignores an update with an outdated token, and reports no error.
  const { info } = await handle.describe();
  return info.lastUpdatedAt?.getTime() !== client.read?.info.lastUpdatedAt?.getTime();
}
