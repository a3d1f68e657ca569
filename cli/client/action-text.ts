// What an action will do, or has done, for the terminal.
import colors from "picocolors";
import { backfillChange, coversInWords, eventChange, MORE_RUNS, taskChange } from "../../api/action-words.ts";
import type { ActionResult } from "../../operations/actions/shapes.ts";
import { counted, plain } from "../text.ts";
import { BACKFILL_COLUMNS, brief, flaggedStatus, OCCURRENCE_COLUMNS, section, taskLabel } from "./views.ts";

export function resultText(result: ActionResult): string {
  const { preview, done, touched, backfills, occurrences, unchanged, refused, waiting, blocked, blockedCount } = result;
  return [
    headline(result),
    ...section(titled("task", touched.tasks.length, touched.taskCount), touched.tasks, {
      Task: ({ name, partition }) => taskLabel({ task: name, partition }),
      Change: (task) => plain(taskChange(task)),
    }),
    ...section(titled("event", touched.events.length, touched.eventCount), touched.events, {
      Event: ({ name }) => name,
      Change: (event) => plain(eventChange(event)),
    }),
    ...section(titled("backfill", backfills.length, result.backfillCount), backfills, {
      ...BACKFILL_COLUMNS,
      ...(backfills.some(backfillChange) && { Change: backfillChange }),
    }),
    ...section(titled("period", result.covered.length, result.coveredCount), result.covered, {
      Task: taskLabel,
      Period: ({ period }) => period,
      Covers: ({ covers }) => coversInWords(covers),
    }),
    ...section(titled("occurrence", occurrences.length, result.occurrenceCount), occurrences, OCCURRENCE_COLUMNS),
    ...section(titled("run", touched.runs.length, touched.runCount), touched.runs, {
      Run: ({ id }) => id,
      Task: taskLabel,
      Period: ({ period }) => period,
      ...(touched.runs.some(({ covers }) => covers) && { Covers: ({ covers }) => coversInWords(covers) }),
      Status: (run) =>
        (run.was === run.becomes ? "" : `${run.was ?? "new"} → `) + flaggedStatus({ ...run, status: run.becomes }),
      Reason: ({ note, reason }) => brief(note ?? reason),
    }),
    ...(touched.moreRuns ? [MORE_RUNS] : []),
    ...section(
      `Not run without --force, since an input failed: ${titled("period", blocked.length, blockedCount)}`,
      blocked,
      {
        Task: taskLabel,
        Period: ({ period }) => period,
        Input: ({ failedRun: run }) => (run ? `${taskLabel(run)} ${run.period}` : "one that this token may not see"),
        Status: ({ failedRun: run }) => (run ? flaggedStatus(run) : ""),
      },
    ),
    ...section(
      `These${result.moreWaiting ? " and perhaps others" : ""} need it, and are not woken without --downstream waiting`,
      waiting,
      {
        Task: taskLabel,
        Period: ({ period }) => period,
        Status: ({ status }) => status ?? "no run",
      },
    ),
    ...unchanged.map(({ detail }) => `${colors.dim("unchanged:")} ${plain(detail)}`),
    ...unlisted(result.unchangedCount - unchanged.length, "unchanged"),
    ...refused.map(
      ({ subject, detail, fix }) => `${colors.red("refused:")} ${plain(`${subject}: ${detail} ${fix ?? ""}`)}`,
    ),
    ...unlisted(result.refusedCount - refused.length, "refused"),
    ...(preview && done > 0 ? [`To do exactly this, give --confirm ${result.fingerprint} in place of --preview.`] : []),
  ].join("\n");
}

function headline({ preview, done, unchangedCount }: ActionResult): string {
  if (done === 0) return unchangedCount > 0 ? "There is nothing to do." : "Nothing matched.";
  return preview ? `Preview of ${counted(done, "item")}. Nothing was changed.` : `Done: ${counted(done, "item")}.`;
}

function titled(noun: string, listed: number, count: number): string {
  return counted(count, noun) + (count > listed ? `, the first ${listed} shown` : "");
}

function unlisted(count: number, state: string): string[] {
  return count > 0 ? [`${counted(count, "more item")} ${state}.`] : [];
}
