import type { Command } from "commander";
import { didYouMean } from "../../definitions/options/suggest.ts";
import type { ScheduleSpec } from "../../rules/manifest.ts";
import { nextFirings } from "../../rules/periods/next-firings.ts";
import { Refusal } from "../../rules/refusal.ts";
import { dateOfDay } from "../../rules/time/days.ts";
import { formatWall } from "../../rules/time/format.ts";
import { timetableOf } from "../../rules/time/timetable.ts";
import { scheduleInWords } from "../../rules/time/words.ts";
import { wallAt } from "../../rules/time/zone.ts";
import { instant, wholeNumber } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { table } from "../text.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<task>")
    .option("--from <instant>", "list firings at or after this; UTC unless it has an offset (default: now)", instant)
    .option("--count <n>", "how many", wholeNumber(1, 100_000), 10)
    .action(async (task: string, { from = Date.now(), count }: { from?: number; count: number }) => {
      const { manifest, tasks } = await cli.load();
      if (!tasks.has(task)) {
        const fix = didYouMean(task, tasks.keys()).trim() || "Check that a module under definitions/ exports it.";
        throw new Refusal("not-found", `There is no task "${task}".`, { fix });
      }
      const triggers = manifest.triggers.filter((trigger) => trigger.tasks.includes(task));
      const schedules = triggers.map(({ on }) => manifest.schedules.filter(({ name }) => on.includes(name)));
      const timed = schedules.filter((each) => each.length > 0);
      const firings = nextFirings(timed.map(timetableOf), from, count);
      const data = firings.map(({ key, at }) => ({ period: key, at: new Date(at).toISOString() }));
      cli.print(data, () => {
        const waits = triggers.some(({ after }) => after.length > 0);
        const [first] = timed.flat();
        if (!first) return `${task} has no schedule: ${waits ? "its inputs start it" : "it runs only when asked to"}.`;
        const hasCoverage = firings.some(({ coverage }) => coverage);
        const rows = firings.map(({ key, at, coverage }, index) => [
          key,
          ...(hasCoverage
            ? [coverage ? `${dateOfDay(coverage.firstDay)} to ${dateOfDay(coverage.endDay - 1)}` : key]
            : []),
          localTime(at, first.timeZone),
          data[index]?.at.replace(".000", ""),
        ]);
        return [
          ...[...new Set(timed.flat())].map((schedule) => `${schedule.name}: ${scheduleInWords(schedule)}`),
          ...(waits ? [`${task} also depends on its inputs.`] : []),
          "",
          rows.length > 0
            ? table(["Period", ...(hasCoverage ? ["Covers"] : []), `Fires (${first.timeZone})`, "UTC"], rows)
            : "It does not fire in the next ten years.",
          ...calendarEnds(timed.flat()),
        ];
      });
    });
}

function calendarEnds(schedules: ScheduleSpec[]): Set<string> {
  const ending = schedules.flatMap(({ calendar }) => (calendar?.knownThrough ? [calendar] : []));
  return new Set(
    ending.map(
      ({ name, knownThrough }) =>
        `The calendar "${name}" lists holidays through ${knownThrough}. Runs for later days fail.`,
    ),
  );
}

function localTime(at: number, timeZone: string): string {
  const wall = wallAt(at, timeZone);
  const seconds = new Date(wall).toISOString().slice(16, 19);
  return formatWall(wall, wall - at, "EEE yyyy-MM-dd HH:mm") + (seconds === ":00" ? "" : seconds);
}
