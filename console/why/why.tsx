import { withPartition } from "../../rules/partitions/partition.ts";
import "./why.css";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Offer } from "../actions/offer.tsx";
import { sendEvents } from "../actions/on-events.ts";
import { periodActions } from "../actions/on-runs.ts";
import { useApi } from "../client/queries.ts";
import type { Partition, Reason, Reference } from "../client/types.ts";
import { NameLink } from "../design/links.tsx";
import { Loaded } from "../design/loaded.tsx";
import { type State, Status } from "../design/status.tsx";
import { ReasonText } from "../design/time.tsx";
import { figure } from "../design/words.ts";
import { fullName, runPath } from "../state/address.ts";

const MAX_ROOTS = 20;

/** Why a period stands as it does: the answer, what can be done about its root causes, then the whole chain. */
export function Why({
  task,
  period,
  partition,
}: {
  task: Reference;
  period: string;
  partition?: Partition | undefined;
}): ReactNode {
  const query = useApi("GET /v1/tasks/{name}/why", { params: { name: fullName(task) }, query: { period, partition } });
  return (
    <Loaded query={query}>
      {({ reason, rootCauses }) => (
        <div className="stack padded">
          <p className="answer">
            <ReasonText text={reason.summary} />
          </p>
          {reason.because.length > 0 && (
            <>
              <h3>{rootCauses.length === 1 ? "Root cause" : "Root causes"}</h3>
              <ul className="stack">
                {rootCauses.slice(0, MAX_ROOTS).map((cause) => (
                  <li key={cause.summary} className="cause">
                    <Cause reason={cause} />
                    <Remedy reason={cause} />
                  </li>
                ))}
              </ul>
              {(rootCauses.length > MAX_ROOTS || isCutShort(reason)) && (
                <p className="muted">There are more causes than are listed here.</p>
              )}
              {(rootCauses.length > MAX_ROOTS ||
                reason.omitted > 0 ||
                reason.because.some(({ because }) => because.length > 0)) && (
                <details>
                  <summary>The whole chain</summary>
                  <Chain reason={reason} />
                </details>
              )}
            </>
          )}
          {reason.because.length === 0 && reason.fix && <code className="command">{reason.fix}</code>}
        </div>
      )}
    </Loaded>
  );
}

function isCutShort({ omitted, because }: Reason): boolean {
  // A reason that was given earlier in the chain has no causes of its own, and counts them all as omitted.
  return (omitted > 0 && because.length > 0) || because.some(isCutShort);
}

function stateOf({ subject, status, code }: Reason): State | null {
  if (subject?.kind !== "event") return status;
  return code === "event-expired" ? "expired" : code === "event-revoked" ? "revoked" : "not live";
}

function Cause({ reason }: { reason: Reason }): ReactNode {
  const { subject, period, runId, summary, fix } = reason;
  return (
    <div>
      {subject && (
        <div className="row">
          <Status of={stateOf(reason)} />
          <NameLink {...subject} kind={subject.kind === "task" ? "tasks" : "events"} period={period} />
          {runId ? (
            <Link className="key" href={runPath(runId)}>
              {period}
            </Link>
          ) : (
            <span className="key">{period}</span>
          )}
        </div>
      )}
      <p>
        <ReasonText
          text={summary.replace(`${withPartition(subject?.name ?? "", subject?.partition)} ${period} `, "It ")}
        />
      </p>
      {fix && <code className="command">{fix}</code>}
    </div>
  );
}

function Remedy({ reason: { code, subject, period, status, runId, fix } }: { reason: Reason }): ReactNode {
  if (code === "no-members")
    return (
      <Link className="button" href="/dimensions">
        Add a member
      </Link>
    );
  if (!subject || !period || !fix) return null;
  // The run's page shows what is to be approved.
  if (code === "approval" && runId)
    return (
      <Link className="button" href={runPath(runId)}>
        Review
      </Link>
    );
  const actions =
    subject.kind === "event"
      ? [sendEvents([subject], period)]
      : periodActions({
          project: subject.project,
          task: subject.name,
          partition: subject.partition,
          period,
          status,
          id: runId,
        });
  return <Offer actions={actions} />;
}

function Chain({ reason: { because, omitted } }: { reason: Reason }): ReactNode {
  return (
    <ul className="chain">
      {because.map((cause) => (
        <li key={cause.summary}>
          <Cause reason={{ ...cause, fix: null }} />
          {cause.because.length + cause.omitted > 0 && <Chain reason={cause} />}
        </li>
      ))}
      {omitted > 0 && <li className="muted">and {figure(omitted)} more</li>}
    </ul>
  );
}
