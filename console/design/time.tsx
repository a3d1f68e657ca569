import { type ReactNode, useEffect, useState } from "react";
import { durationInWords } from "../../rules/time/words.ts";
import { storedCell } from "../state/cell.ts";

export const BROWSER_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;
export const zone = storedCell("zone", BROWSER_ZONE);

const formats = new Map<string, Intl.DateTimeFormat>();

export function wallClock(at: string | number, timeZone: string): { date: string; time: string; zoneName: string } {
  // Swedish writes dates and times as ISO 8601 does, but has its own names for zones, so they are given as offsets.
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat("sv-SE", {
      ...{ timeZone, timeZoneName: "shortOffset", year: "numeric", month: "2-digit", day: "2-digit" },
      ...{ hour: "2-digit", minute: "2-digit", second: "2-digit" },
    });
  formats.set(timeZone, format);
  const [date = "", time = "", offset = ""] = format.format(new Date(at)).split(" ");
  return { date, time, zoneName: offset.replace(/^GMT(\+0$)?/, "UTC") };
}

/** `clock` leaves out the date. */
export function Time({ at, clock = false }: { at: string | null; clock?: boolean }): ReactNode {
  const timeZone = zone.use();
  if (at === null) return <span className="muted">–</span>;
  const { date, time, zoneName } = wallClock(at, timeZone);
  return (
    <time dateTime={at} title={at}>
      {clock ? time : `${date} ${time}`} <small>{zoneName}</small>
    </time>
  );
}

export function useNow(isTicking: boolean): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (!isTicking) return;
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, [isTicking]);
  return now;
}

/** With no end, it counts up. */
export function Elapsed({ from, to }: { from: string | null; to: string | null }): ReactNode {
  const now = useNow(from !== null && to === null);
  if (from === null) return <span className="muted">–</span>;
  return <span className="figure">{durationInWords(Math.max(0, (to ? Date.parse(to) : now) - Date.parse(from)))}</span>;
}
