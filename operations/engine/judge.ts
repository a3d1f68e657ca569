import { setTimeout } from "node:timers/promises";
import type { Trigger } from "../../rules/catalog/catalog.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import { judgeGroup } from "../../rules/triggers/judge.ts";
import { asMarkdown } from "../../temporal/labels.ts";
import type { Services } from "../runtime/services.ts";
import { transact } from "../runtime/transact.ts";

/** About how many runs and inputs one transaction takes on. */
const WORK_AT_ONCE = 2000;
const PERIODS_SHOWN = 3;
/** After judging a flood of wakes, a group lets the next ones gather, since each signal costs Temporal several writes. */
const FLOOD = { wakes: 16, pauseMsEach: 5, longestPauseMs: 500 };

export interface Judged {
  more: boolean;
  /** For the Temporal UI, as Markdown. `null` if the trigger is gone. */
  waitingFor: string | null;
}

export async function judge(services: Services, project: string, name: string): Promise<Judged> {
  const { wakes, ...judged } = await transact(services, project, (ledger) => {
    const trigger = ledger.catalog.projects.get(project)?.triggers.get(name);
    if (!trigger) return { wakes: 0, more: false, waitingFor: null };
    const { wakes, more } = judgeGroup(ledger, trigger, WORK_AT_ONCE);
    return { wakes, more, waitingFor: trigger.inputs.length > 0 || more ? waitingInWords(ledger, trigger) : null };
  });
  if (wakes >= FLOOD.wakes && !judged.more) await setTimeout(Math.min(wakes * FLOOD.pauseMsEach, FLOOD.longestPauseMs));
  return judged;
}

function waitingInWords(ledger: Ledger, trigger: Trigger): string {
  const open = ledger.judgments.by.open.list(trigger.id, "", PERIODS_SHOWN + 1);
  const lines = open
    .slice(0, PERIODS_SHOWN)
    .map(({ period, reason }) => `- **${period}** waits: ${asMarkdown(reason ?? "its scheduled time has not come")}`);
  if (open.length > PERIODS_SHOWN) lines.push("- Earlier periods wait too.");
  const inputs = asMarkdown(
    trigger.inputs
      .slice(0, 20)
      .map((input) => input.name)
      .join(", "),
  );
  const next = trigger.timetable ? `its next tick, then ${inputs}` : `the next of ${inputs}`;
  if (trigger.partitions.size > 0)
    lines.push(`Each partition waits for ${next}. \`tidegate why\` names those that wait.`);
  return lines.length > 0 ? lines.join("\n") : `No period is open. It waits for ${next}.`;
}
