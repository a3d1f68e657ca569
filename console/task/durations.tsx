import type { ReactNode } from "react";
import { Link } from "wouter";
import { durationInWords } from "../../rules/time/words.ts";
import type { PeriodCell } from "../client/types.ts";
import { Empty } from "../design/loaded.tsx";
import { StatusIcon, toneOf } from "../design/status.tsx";
import { runPath } from "../state/address.ts";

export function Durations({ cells }: { cells: PeriodCell[] }): ReactNode {
  const bars = cells
    .toReversed()
    .flatMap(({ run }) =>
      run?.startedAt && run.endedAt ? { run, ms: Date.parse(run.endedAt) - Date.parse(run.startedAt) } : [],
    );
  if (bars.length === 0) return <Empty>None of these periods has a run that started and ended.</Empty>;
  const sorted = bars.map(({ ms }) => ms).sort((a, b) => a - b);
  const [median = 0, longest = 0] = [sorted[sorted.length >> 1], sorted.at(-1)];
  return (
    <figure className="durations padded">
      <div className="scale">
        <small>{durationInWords(longest)}</small>
        <small>0s</small>
      </div>
      <div className="bars">
        {bars.map(({ run, ms }) => {
          const words = `${run.period}: ${run.status} after ${durationInWords(ms)}`;
          return (
            <Link
              key={run.id}
              href={runPath(run.id)}
              title={words}
              aria-label={words}
              data-tone={toneOf(run.status)}
              style={{ height: `${(100 * ms) / (longest || 1)}%` }}
            >
              {run.status !== "succeeded" && <StatusIcon of={run.status} />}
            </Link>
          );
        })}
      </div>
      <figcaption>
        <small>{bars[0]?.run.period}</small>
        <small>median {durationInWords(median)}</small>
        <small>{bars.at(-1)?.run.period}</small>
      </figcaption>
    </figure>
  );
}
