import { type ReactNode, useMemo } from "react";
import { dateOfDay, firstOfMonth, range, WEEKDAY_NAMES, weekdayOf } from "../../rules/time/days.ts";
import type { Schedule } from "../client/types.ts";
import { wallClock, zone } from "../design/time.tsx";
import { figure } from "../design/words.ts";
import { fullName } from "../state/address.ts";

const SHOWN_A_DAY = 5;

interface Entry {
  schedule: Schedule;
  times: string[];
  period: string;
}

function isRoutine({ frequency }: Schedule): boolean {
  return ["minute", "hour", "day"].includes(frequency);
}

/** Each date's schedules, the rarest first, as those are what a calendar is looked at for. */
function byDate(schedules: Schedule[], timeZone: string): Map<string, Entry[]> {
  const entries = schedules.flatMap((schedule) => {
    const firings = schedule.firings.map(({ at, period }) => ({ period, ...wallClock(at, timeZone) }));
    const days = [...Map.groupBy(firings, ({ date }) => date)];
    // The last day of a list that was cut short would give a wrong count.
    return days.slice(0, schedule.moreFirings ? -1 : undefined).map(([date, all]) => ({
      ...{ date, schedule, period: all[0]?.period ?? "" },
      times: all.map(({ time }) => time.slice(0, 5)),
    }));
  });
  const rank = ({ schedule }: Entry): number => Number(isRoutine(schedule));
  entries.sort((a, b) => rank(a) - rank(b) || (a.times[0] ?? "").localeCompare(b.times[0] ?? ""));
  return Map.groupBy(entries, ({ date }) => date);
}

/** `first` is the month's first day, counted from 1970. */
export function Month({ first, schedules }: { first: number; schedules: Schedule[] }): ReactNode {
  const timeZone = zone.use();
  const entries = useMemo(() => byDate(schedules, timeZone), [schedules, timeZone]);
  const today = wallClock(Date.now(), timeZone).date;
  const last = firstOfMonth(first, 1) - 1;
  return (
    <table className="month">
      <thead>
        <tr>
          {WEEKDAY_NAMES.map((name) => (
            <th key={name} scope="col">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {range(first - weekdayOf(first) + 1, last, 7).map((monday) => (
          <tr key={monday}>
            {range(monday, monday + 6).map((day) => {
              if (day < first || day > last) return <td key={day} className="outside" />;
              const all = entries.get(dateOfDay(day)) ?? [];
              return (
                <td key={day} aria-current={dateOfDay(day) === today ? "date" : undefined}>
                  <strong>{day - first + 1}</strong>
                  <Firings entries={all.slice(0, SHOWN_A_DAY)} />
                  {all.length > SHOWN_A_DAY && (
                    <details>
                      <summary>{figure(all.length - SHOWN_A_DAY)} more</summary>
                      <Firings entries={all.slice(SHOWN_A_DAY)} />
                    </details>
                  )}
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Firings({ entries }: { entries: Entry[] }): ReactNode {
  return entries.map(({ schedule, times, period }) => (
    <p
      key={fullName(schedule)}
      className={isRoutine(schedule) ? undefined : "name"}
      title={`${fullName(schedule)}: ${times.length > 1 ? `${times[0]} to ${times.at(-1)}` : `period ${period}`}`}
    >
      <span className="figure muted">{times.length > 1 ? `${times.length}×` : times[0]}</span> {schedule.name}
    </p>
  ));
}
