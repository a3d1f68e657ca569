// Shows dbt's results on the run's page: each as an item, and the tests together as the node's check.
import { type CheckResult, fingerprintOf, type ItemReport, type NodeCall } from "../../../extend.ts";
import type { Result } from "./artifacts.ts";
import { hasFailed, isTest, type Outcome } from "./progress.ts";

const NAMED_FAILURES = 3;

/** `results` are those of the latest invocation, and `outcomes` also cover the ones before. */
export async function report(call: NodeCall<unknown>, outcomes: Outcome[], results: Result[]): Promise<void> {
  const { services, job } = call;
  const latest = new Map(results.map((result) => [result.unique_id, result]));
  const items = outcomes.map((outcome, index): ItemReport => {
    const id = fingerprintOf(outcome.id);
    const status = hasFailed(outcome) ? "failed" : outcome.status === "skipped" ? "skipped" : "succeeded";
    const item = { id, index, label: `${outcome.type} ${outcome.name}`, status, attempts: {} } as const;
    const result = latest.get(outcome.id);
    if (!result || status === "skipped") return item;

    const level = status === "failed" ? "error" : outcome.status === "warn" ? "warn" : "info";
    services.log(level, `${outcome.id}: ${result.status}${result.message ? `: ${result.message}` : ""}`, id);
    const { startedAt, endedAt } = timesOf(result);
    const error = level === "info" ? null : whatHappened(outcome);
    return { ...item, attempts: { [`${startedAt}/${job.attempt}/${job.lease}`]: { startedAt, endedAt, error } } };
  });
  await services.reportItems(items);
  const tests = outcomes.filter(isTest);
  if (tests.length > 0) await services.recordCheck(checkOf(tests));
}

/** dbt gives no times for a node that failed before it ran. */
function timesOf({ timing }: Result): { startedAt: number; endedAt: number } {
  const times = timing.flatMap((step) => [step.started_at, step.completed_at]).map((time) => Date.parse(time ?? ""));
  const known = times.filter(Number.isFinite);
  if (known.length === 0) known.push(Date.now());
  return { startedAt: Math.min(...known), endedAt: Math.max(...known) };
}

function whatHappened({ status, message }: Outcome): string {
  return message ? `${status}: ${message}` : status;
}

function checkOf(tests: Outcome[]): CheckResult {
  const failed = tests.filter(hasFailed);
  const warned = tests.filter(({ status }) => status === "warn");
  const skipped = tests.filter(({ status }) => status === "skipped");
  const faulty = [...failed, ...warned];
  const counts = {
    passed: tests.length - faulty.length - skipped.length,
    failed: failed.length,
    warned: warned.length,
  };
  const parts = Object.entries({ ...counts, skipped: skipped.length }).filter(([, count]) => count > 0);
  const names = faulty.slice(0, NAMED_FAILURES).map(({ name }) => name);
  const see = names.length > 0 ? ` See ${names.join(", ")}.` : "";
  const status =
    failed.length > 0 ? "failed" : skipped.length > 0 ? "unjudged" : warned.length > 0 ? "warned" : "passed";
  return {
    status,
    value: faulty.length,
    summary: `dbt's tests: ${parts.map(([word, count]) => `${count} ${word}`).join(", ")}.${see}`,
    rows: faulty.map(({ name, status, failures, message }) => ({ test: name, status, failures, message })),
  };
}

/** The reason for a node some of whose models or tests are left. */
export function failureInWords(outcomes: Outcome[]): string {
  const failed = outcomes.filter(hasFailed);
  const skipped = outcomes.filter(({ status }) => status === "skipped");
  const named = failed.slice(0, NAMED_FAILURES).map((each) => ` ${each.type} ${each.name} (${whatHappened(each)})`);
  const counts = `Of dbt's ${outcomes.length} nodes, ${failed.length} failed and ${skipped.length} did not run`;
  return `${counts}${named.length > 0 ? ":" : ""}${named.join(";")}.`;
}
