import { parseRunId } from "../../rules/ledger/ids.ts";
import type { NodeRun } from "../../rules/ledger/records.ts";
import type { NodeSpec } from "../../rules/manifest.ts";
import { isAsking, mayDecide } from "../../rules/nodes/answer.ts";
import { awaited, awaitedSince, openWait, timeoutAt } from "../../rules/nodes/wait.ts";
import type { Scope } from "../access/scope.ts";
import type { NodeRunView } from "./shapes/runs.ts";
import { iso, seesTaskId } from "./views.ts";

/** The wait's state is left out: it may hold secrets, and only its kind can read it. */
export function waitView(scope: Scope, spec: NodeSpec, node: NodeRun): NodeRunView["wait"] {
  const wait = openWait(node);
  if (!wait || (node.answer && !wait.cancelling)) return null;
  const question = isAsking(node) ? wait.question : undefined;
  return {
    for: awaited(wait),
    since: iso(awaitedSince(wait)),
    until: iso(wait.cancelling ? null : wait.until),
    timeoutAt: iso(wait.cancelling ? null : timeoutAt(spec, node)),
    note: wait.note ?? null,
    question: question
      ? {
          text: question.text,
          approvers: question.approvers?.slice() ?? null,
          mayDecide: mayOperate(scope, node) && mayDecide(question, scope.caller.principal),
        }
      : null,
  };
}

function mayOperate(scope: Scope, { runId }: NodeRun): boolean {
  return seesTaskId({ ...scope, caller: scope.caller.using("operate") }, parseRunId(runId)?.taskId ?? Number.NaN);
}

export function decisionView({ answer, wait }: NodeRun): NodeRunView["decision"] {
  if (answer?.kind !== "decision") return null;
  const { approved, by, at, note } = answer;
  return { approved, by, at: iso(at), note, text: wait?.question?.text ?? "" };
}
