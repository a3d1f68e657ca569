import { notify } from "../../rules/alerts/notices.ts";
import { heldNode } from "../../rules/nodes/attempt.ts";
import type { CheckResult } from "../../rules/nodes/check-result.ts";
import { saveCheck } from "../../store/checks.ts";
import type { Services } from "../runtime/services.ts";
import type { Held } from "./attempts.ts";
import { transactRun } from "./runs.ts";

/** A check that blocks is told of as the failure of its run. One that warns needs a notice of its own. */
export async function recordCheck(services: Services, held: Held, result: CheckResult): Promise<void> {
  await saveCheck(services.store.sql, held, held.lease, result);
  if (result.status !== "warned") return;
  await transactRun(
    services,
    held,
    (ledger, run) => {
      if (!heldNode(ledger, run, held.node, held.lease)) return;
      notify(ledger, ledger.taskOf(run), ["warning"], run, "has a warning", `Check "${held.node}": ${result.summary}`);
    },
    () => undefined,
  );
}
