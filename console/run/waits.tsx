import type { ReactNode } from "react";
import { Offer } from "../actions/offer.tsx";
import { decisions, targetOf } from "../actions/on-runs.ts";
import type { NodeRun, RunDetail } from "../client/types.ts";
import { Facts, Panel } from "../design/page.tsx";
import { Time } from "../design/time.tsx";

/** A panel for each node that asks for an approval, with what is to be approved. */
export function Approvals({ run }: { run: RunDetail }): ReactNode {
  return run.nodes.map(({ name, wait }) => {
    if (!wait?.question) return null;
    const { text, approvers, mayDecide } = wait.question;
    return (
      <Panel
        key={name}
        title={`Approval: ${name}`}
        tools={mayDecide && <Offer actions={decisions(targetOf(run), name)} shown={2} primary />}
      >
        <div className="stack padded">
          {text && <pre className="question">{text}</pre>}
          <Facts
            across
            of={{
              "Who may decide": approvers?.join(", ") ?? "Any operator of the task",
              Asked: <Time at={wait.since} />,
              "Times out": wait.timeoutAt && <Time at={wait.timeoutAt} />,
            }}
          />
        </div>
      </Panel>
    );
  });
}

export function waitFacts({ wait, decision }: NodeRun): Record<string, ReactNode> {
  return {
    "Waits for": wait?.for,
    Since: wait && <Time at={wait.since} />,
    Next: wait?.until && <Time at={wait.until} />,
    [decision?.approved ? "Approved by" : "Rejected by"]: decision?.by,
    Decided: decision && <Time at={decision.at} />,
    Note: wait?.note ?? decision?.note,
    "What was shown": decision?.text && <pre className="question">{decision.text}</pre>,
  };
}
