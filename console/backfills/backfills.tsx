import "./backfills.css";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Offer } from "../actions/offer.tsx";
import { cancelBackfill } from "../actions/on-tasks.ts";
import type { Backfill } from "../client/types.ts";
import { SelectFilter } from "../design/filters.tsx";
import { TaskLink } from "../design/links.tsx";
import { Paged } from "../design/loaded.tsx";
import { Page } from "../design/page.tsx";
import { Status } from "../design/status.tsx";
import { Table } from "../design/table.tsx";
import { Elapsed, Time } from "../design/time.tsx";
import { figure } from "../design/words.ts";
import { useAddress, withQuery } from "../state/address.ts";

export function BackfillsPage(): ReactNode {
  const status = useAddress().get("status") as Backfill["status"] | undefined;
  return (
    <Page
      title="Backfills"
      about="Start one from a task, or from a selection of tasks."
      actions={
        <SelectFilter name="status" label="Status" any="Any status" choices={["running", "finished", "cancelled"]} />
      }
    >
      <div className="panel">
        <Paged
          route="GET /v1/backfills"
          input={{ query: { status, limit: 50 } }}
          empty={`No backfill is ${status ?? "on record"}.`}
        >
          {(backfills) => (
            <Table
              rows={backfills}
              keyOf={({ id }) => id}
              wide="Progress"
              columns={{
                Status: (each) => <Status of={each.status} tone={isIncomplete(each) ? "bad" : undefined} />,
                Task: (backfill) => <TaskLink {...backfill} />,
                Periods: ({ id, from, through, order, concurrency }) => (
                  <>
                    <Link className="key" href={withQuery("/runs", { backfill: id })}>
                      {from} – {through}
                    </Link>
                    <p>
                      <small>
                        {order} first, {concurrency} at once
                      </small>
                    </p>
                  </>
                ),
                Progress: (each) => <Progress {...each} />,
                Started: ({ createdAt, createdBy }) => (
                  <>
                    <Time at={createdAt} />
                    <p>
                      <small>by {createdBy}</small>
                    </p>
                  </>
                ),
                Took: ({ createdAt, endedAt }) => <Elapsed from={createdAt} to={endedAt} />,
                Actions: (each) => each.status === "running" && <Offer actions={[cancelBackfill(each)]} />,
              }}
            />
          )}
        </Paged>
      </div>
    </Page>
  );
}

function Progress({ total, succeeded, unsuccessful, blocked, blockedPeriods, underWay }: Backfill): ReactNode {
  const parts = [
    { count: succeeded, tone: "good", words: `of ${figure(total)} succeeded` },
    { count: unsuccessful, tone: "bad", words: "unsuccessful" },
    { count: blocked, tone: "bad", words: "blocked by a failed input" },
    { count: underWay.length, tone: "busy", words: "under way" },
  ].filter(({ count }, index) => index === 0 || count > 0);
  return (
    <>
      <div
        className="progress"
        role="progressbar"
        aria-label="Periods ended"
        aria-valuemax={total}
        aria-valuenow={succeeded + unsuccessful + blocked}
      >
        {parts.map(({ count, tone, words }) => (
          <i key={words} data-tone={tone} style={{ width: `${(100 * count) / total}%` }} />
        ))}
      </div>
      <small>{parts.map(({ count, words }) => `${figure(count)} ${words}`).join(", ")}</small>
      {blocked > 0 && (
        <details>
          <summary>Blocked periods</summary>
          <small className="key">
            {blockedPeriods.join(", ")}
            {blocked > blockedPeriods.length && ", …"}
          </small>
        </details>
      )}
    </>
  );
}

function isIncomplete({ status, unsuccessful, blocked }: Backfill): boolean {
  return status === "finished" && unsuccessful + blocked > 0;
}
