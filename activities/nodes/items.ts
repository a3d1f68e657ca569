// The state, the attempts and the log of each item of a loop.
import type { NodeContext } from "../../definitions/declare/context.ts";
import { contextOfPart } from "./context.ts";
import type { ItemReport } from "./contract.ts";
import { messageOf } from "./failure.ts";
import { logOf } from "./log.ts";
import type { NodeCall } from "./runner.ts";

/** Makes one attempt at an item of a loop, which the run's page shows. The item has its own idempotency key and log. */
export async function attemptItem<Result>(
  call: NodeCall<unknown>,
  item: Pick<ItemReport, "id" | "index">,
  work: (context: NodeContext) => Promise<Result>,
): Promise<Result> {
  const { services, job } = call;
  const startedAt = Date.now();
  const key = `${startedAt}/${job.attempt}/${job.lease}`;
  const report = (status: ItemReport["status"], error: string | null = null): void => {
    const attempts = { [key]: { startedAt, endedAt: status === "running" ? null : Date.now(), error } };
    // An item does not wait for what is only shown, and does not fail for it.
    services.reportItems([{ ...item, status, attempts }]).catch(() => {});
  };
  const log = logOf({ log: (level, message) => services.log(level, message, item.id) });
  report("running");
  try {
    const result = await work({ ...contextOfPart(call, item.id), log });
    report("succeeded");
    return result;
  } catch (error) {
    const message = messageOf(error);
    if (services.signal.aborted) report("terminated");
    else {
      log.error(`The item at index ${item.index} failed: ${message}`);
      report("failed", message);
    }
    throw error;
  }
}

/** Adds reports to those that are known of the same items. */
export function mergeReports(known: Map<string, ItemReport>, reports: ItemReport[]): void {
  for (const report of reports) {
    const earlier = known.get(report.id);
    known.set(report.id, { ...earlier, ...report, attempts: { ...earlier?.attempts, ...report.attempts } });
  }
}
