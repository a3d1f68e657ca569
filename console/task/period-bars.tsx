import type { ReactNode } from "react";
import { Link } from "wouter";
import { type State, StatusIcon, toneOf } from "../design/status.tsx";
import { runPath } from "../state/address.ts";

export interface Bar {
  runId: string;
  period: string;
  status: State;
  /** `null` draws the shortest bar. */
  value: number | null;
  words: string;
}

interface PeriodBarsProps {
  /** Oldest first. */
  bars: Bar[];
  inWords: (value: number) => string;
  caption: string;
}

/** One figure over periods. Each bar leads to its run. */
export function PeriodBars({ bars, inWords, caption }: PeriodBarsProps): ReactNode {
  const values = bars.flatMap(({ value }) => value ?? []);
  const [lowest, highest] = [Math.min(0, ...values), Math.max(0, ...values)];
  return (
    <figure className="durations padded">
      <div className="scale">
        <small>{inWords(highest)}</small>
        <small>{inWords(lowest)}</small>
      </div>
      <div className="bars">
        {bars.map(({ runId, period, status, value, words }) => (
          <Link
            key={runId}
            href={runPath(runId)}
            title={`${period}: ${words}`}
            aria-label={`${period}: ${words}`}
            data-tone={toneOf(status)}
            style={{ height: `${(100 * ((value ?? lowest) - lowest)) / (highest - lowest || 1)}%` }}
          >
            {toneOf(status) !== "good" && <StatusIcon of={status} />}
          </Link>
        ))}
      </div>
      <figcaption>
        <small>{bars[0]?.period}</small>
        <small>{caption}</small>
        <small>{bars.at(-1)?.period}</small>
      </figcaption>
    </figure>
  );
}
