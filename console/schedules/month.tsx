import { type ReactNode, useMemo } from "react";
import { dateOfDay, firstOfMonth, range, WEEKDAY_NAMES, weekdayOf } from "../../rules/time/days.ts";
import { startOfDay } from "../../rules/time/zone.ts";
import { useApi } from "../client/queries.ts";
import type { Schedule } from "../client/types.ts";
import { wallClock, zone } from "../design/time.tsx";
import { figure } from "../design/words.ts";
import { fullName, useAddress } from "../state/address.ts";

const SHOWN_A_DAY = 5;

interface Entry {
  schedule: Schedule;
  /** The time of its one firing that day, or how many there are. */
  label: string;
  detail: string;
  /** Orders the day's entries. */
  firstTime: string;
}

interface MonthProps {
  /** The month's first day, counted from 1970. */
  first: number;
  schedules: Schedule[];
  isInOwnZone: boolean;
}

function isRoutine({ frequency }: Schedule): boolean {
  return ["minute", "hour", "day"].includes(frequency);
}

function entryOf(schedule: Schedule, firings: { period: string; time: string }[]): Entry {
  const times = firings.map(({ time }) => time.slice(0, 5));
  const [firstTime = ""] = times;
  if (times.length === 1) return { schedule, firstTime, label: firstTime, detail: `period ${firings[0]?.period}` };
  return { schedule, firstTime, label: `${times.length}×`, detail: `${firstTime} to ${times.at(-1)}` };
}

/** Each date's schedules, the rarest first, as those are what a calendar is looked at for. */
function byDate(schedules: Schedule[], zoneOf: (schedule: Schedule) => string): Map<string, Entry[]> {
  const entries = schedules.flatMap((schedule) => {
    const firings = schedule.firings.map(({ at, period }) => ({ period, ...wallClock(at, zoneOf(schedule)) }));
    return [...Map.groupBy(firings, ({ date }) => date)].map(([date, all]) => ({ date, ...entryOf(schedule, all) }));
  });
  const rank = ({ schedule }: Entry): number => Number(isRoutine(schedule));
  entries.sort((a, b) => rank(a) - rank(b) || a.firstTime.localeCompare(b.firstTime));
  return Map.groupBy(entries, ({ date }) => date);
}

export function Month({ first, schedules, isInOwnZone }: MonthProps): ReactNode {
  const timeZone = zone.use();
  const { entries, frequent } = useMemo(() => {
    const zoneOf = (schedule: Schedule): string => (isInOwnZone ? schedule.timeZone : timeZone);
    const whole = schedules.filter(({ moreFirings }) => !moreFirings);
    const cut = schedules.filter(({ moreFirings }) => moreFirings);
    return { entries: byDate(whole, zoneOf), frequent: [...Map.groupBy(cut, zoneOf)] };
  }, [schedules, timeZone, isInOwnZone]);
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
                  <strong data-weekday={WEEKDAY_NAMES[day - monday]}>{day - first + 1}</strong>
                  <Firings entries={all.slice(0, SHOWN_A_DAY)} />
                  {frequent.map(([inZone, some]) => (
                    <FrequentFirings key={inZone} day={day} inZone={inZone} schedules={some} />
                  ))}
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

/** Schedules with too many firings to list for a month. It asks only for their first on the day. */
function FrequentFirings({
  day,
  inZone,
  schedules,
}: {
  day: number;
  inZone: string;
  schedules: Schedule[];
}): ReactNode {
  const { get } = useAddress();
  const [from, to] = [day, day + 1].map((each) => new Date(startOfDay(each, inZone)).toISOString());
  const query = useApi("GET /v1/schedules", {
    query: { project: get("project"), name: get("name"), from, to, firings: 1 },
  });
  if (!query.data) return <p className="muted">{query.error ? "Could not load" : "Loading…"}</p>;
  const wanted = new Set(schedules.map(fullName));
  const entries = query.data.items.flatMap((schedule) => {
    const [firing] = schedule.firings;
    if (!firing || !wanted.has(fullName(schedule))) return [];
    const firstTime = wallClock(firing.at, inZone).time.slice(0, 5);
    return { schedule, firstTime, label: schedule.moreFirings ? `${firstTime}…` : firstTime, detail: schedule.words };
  });
  return <Firings entries={entries} />;
}

function Firings({ entries }: { entries: Entry[] }): ReactNode {
  return entries.map(({ schedule, label, detail }) => (
    <p
      key={fullName(schedule)}
      className={isRoutine(schedule) ? undefined : "name"}
      title={`${fullName(schedule)}: ${detail}`}
    >
      <span className="figure muted">{label}</span> {schedule.name}
    </p>
  ));
}
