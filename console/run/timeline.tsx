import type { ReactNode } from "react";
import { durationInWords } from "../../rules/time/words.ts";
import type { RunDetail } from "../client/types.ts";
import { Status, toneOf } from "../design/status.tsx";
import { Table } from "../design/table.tsx";
import { Elapsed, Time, useNow } from "../design/time.tsx";

/** One row for each attempt, from the run's start to its end. */
export function Timeline({ run }: { run: RunDetail }): ReactNode {
  const now = useNow(run.endedAt === null);
  const msOf = (at: string | null): number => (at === null ? now : Date.parse(at));
  const start = msOf(run.startedAt);
  const length = Math.max(1, msOf(run.endedAt) - start);
  const share = (ms: number): string => `${(100 * Math.max(0, ms)) / length}%`;
  const rows = run.nodes
    .flatMap(({ name, attempts, status, endedAt }) =>
      attempts.map((attempt, index) => ({
        ...attempt,
        endedAt: attempt.endedAt ?? endedAt,
        name: attempts.length > 1 ? `${name}, attempt ${index + 1}` : name,
        status: index < attempts.length - 1 || attempt.error ? ("failed" as const) : status,
      })),
    )
    .sort((a, b) => msOf(a.startedAt) - msOf(b.startedAt));
  const axis = `0s to ${durationInWords(length)}`;
  return (
    <div className="panel">
      <Table
        rows={rows}
        keyOf={({ name }) => name}
        wide={axis}
        columns={{
          Node: ({ name, lost }) => (
            <>
              <strong>{name}</strong>
              {lost && ` (${lost} lost)`}
            </>
          ),
          Status: ({ status }) => <Status of={status} />,
          Started: ({ startedAt }) => <Time at={startedAt} clock />,
          Took: ({ startedAt, endedAt }) => <Elapsed from={startedAt} to={endedAt} />,
          [axis]: ({ startedAt, endedAt, status, error }) => (
            <div className="track" title={error ?? undefined}>
              <i
                data-tone={toneOf(status)}
                style={{
                  left: `min(${share(msOf(startedAt) - start)}, 100% - 3px)`,
                  width: share(msOf(endedAt) - msOf(startedAt)),
                }}
              />
            </div>
          ),
        }}
      />
    </div>
  );
}
