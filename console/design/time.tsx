import { type ReactNode, useEffect, useState } from "react";
import { clockTime, MINUTE } from "../../rules/time/days.ts";
import { readInstant } from "../../rules/time/instant.ts";
import { durationInWords } from "../../rules/time/words.ts";
import { offsetAt } from "../../rules/time/zone.ts";
import { isTimeZone } from "../../rules/time/zone-rules.ts";
import { storedCell } from "../state/cell.ts";

const browserZone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
export const BROWSER_ZONE = isTimeZone(browserZone ?? "") ? browserZone : "UTC";
export const zone = storedCell("zone", BROWSER_ZONE);

/** By the engine's zone rules. The browser's own may be older, and would show a firing an hour off. */
export function wallClock(at: string | number, timeZone: string): { date: string; time: string; zoneName: string } {
  const instant = new Date(at).getTime();
  const offset = offsetAt(instant, timeZone);
  const wall = new Date(instant + offset).toISOString();
  const hours = clockTime(Math.abs(offset) / MINUTE).replace(/^0|:00$/g, "");
  const zoneName = offset === 0 ? "UTC" : `UTC${offset < 0 ? "−" : "+"}${hours}`;
  return { date: wall.slice(0, 10), time: wall.slice(11, 19), zoneName };
}

interface TimeProps {
  at: string | null;
  /** Leaves out the date. */
  clock?: boolean;
  /** Replaces the chosen zone. */
  inZone?: string | undefined;
}

export function Time({ at, clock = false, inZone }: TimeProps): ReactNode {
  const chosen = zone.use();
  const timeZone = inZone ?? chosen;
  if (at === null) return <span className="muted">–</span>;
  const { date, time, zoneName } = wallClock(at, timeZone);
  return (
    <time dateTime={at} title={at}>
      {clock ? time : `${date} ${time}`} <small>{zoneName}</small>
    </time>
  );
}

const INSTANT_IN_REASON = /(?<=\b(?:at|by|for|since|until) )(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{3})?Z)/;

/** A reason from the server, which writes times in UTC, with its times in the chosen zone. */
export function ReasonText({ text }: { text: string }): ReactNode {
  const parts = text.split(INSTANT_IN_REASON).map((part, index) => {
    const isInstant = index % 2 === 1 && readInstant(part) !== undefined;
    return isInstant ? <Time key={index} at={part} /> : part;
  });
  return <span>{parts}</span>;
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
