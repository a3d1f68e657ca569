import type { ReactNode } from "react";
import { durationInWords } from "../../rules/time/words.ts";
import type { PeriodCell } from "../client/types.ts";
import { Empty } from "../design/loaded.tsx";
import { PeriodBars } from "./period-bars.tsx";

export function Durations({ cells }: { cells: PeriodCell[] }): ReactNode {
  const bars = cells
    .toReversed()
    .flatMap(({ run }) =>
      run?.startedAt && run.endedAt ? { run, ms: Date.parse(run.endedAt) - Date.parse(run.startedAt) } : [],
    );
  if (bars.length === 0) return <Empty>None of these periods has a run that started and ended.</Empty>;
  const sorted = bars.map(({ ms }) => ms).sort((a, b) => a - b);
  return (
    <PeriodBars
      bars={bars.map(({ run: { id, period, status }, ms }) => ({
        runId: id,
        period,
        status,
        value: ms,
        words: `${status} after ${durationInWords(ms)}`,
      }))}
      inWords={durationInWords}
      caption={`median ${durationInWords(sorted[sorted.length >> 1] ?? 0)}`}
    />
  );
}
