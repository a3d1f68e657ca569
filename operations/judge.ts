import type { Trigger } from "../rules/catalog.ts";
import type { Ledger } from "../rules/ledger/ledger.ts";
import { judgeWakes } from "../rules/triggers/judge.ts";
import { asMarkdown } from "../temporal/labels.ts";
import type { Services } from "./services.ts";
import { transact } from "./transact.ts";

/** About how many runs and inputs one transaction takes on. */
const WORK_AT_ONCE = 2000;
const PERIODS_SHOWN = 3;

export interface Judged {
  more: boolean;
  /** For the Temporal UI, as Markdown. `null` if the trigger is gone. */
  waitingFor: string | null;
}

export function judge(services: Services, project: string, name: string): Promise<Judged> {
  return transact(services, project, (ledger) => {
    const trigger = ledger.catalog.projects.get(project)?.triggers.get(name);
    if (!trigger) return { more: false, waitingFor: null };
    const more = judgeWakes(ledger, trigger, Math.ceil(WORK_AT_ONCE / (trigger.tasks.length + trigger.sources.length)));
    return { more, waitingFor: trigger.inputs.length > 0 || more ? waitingInWords(ledger, trigger) : null };
  });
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
  return lines.length > 0 ? lines.join("\n") : `No period is open. It waits for ${next}.`;
}
