// How each of dbt's nodes stands over a node's attempts, and what a retry has left to do.
import { recordable } from "../../../extend.ts";
import type { Artifacts, Result } from "./artifacts.ts";

const MESSAGE_LENGTH = 300;

/** The newest result of a model, a test or another of dbt's nodes. */
export type Outcome = {
  id: string;
  /** dbt's `resource_type`. */
  type: string;
  name: string;
  /** Of its file, when it ran. */
  checksum: string | null;
  status: Result["status"];
  /** Only if it failed or warned. */
  message: string | null;
  failures: number | null;
};

/** What a failed attempt keeps for the next. */
export type Progress = {
  /** The fingerprint of the arguments. With others, the outcomes say nothing. */
  invokedWith: string;
  schema: string;
  outcomes: Outcome[];
};

export const hasFailed = ({ status }: Pick<Outcome, "status">): boolean =>
  status === "error" || status === "fail" || status === "partial success";
export const isLeft = (outcome: Outcome): boolean => hasFailed(outcome) || outcome.status === "skipped";
export const isTest = ({ type }: Outcome): boolean => type === "test" || type === "unit_test";
export const isBuilt = ({ type }: Outcome): boolean => ["model", "seed", "snapshot"].includes(type);
/** An `on-run-start` or `on-run-end` hook. It runs in every invocation, and cannot be selected. */
export const isHook = ({ type }: Outcome): boolean => type === "operation";

/** The earlier outcomes in their order, each replaced by its new result if it has one, and then the other results. */
export function outcomesOf({ results, nodes }: Artifacts, earlier: Outcome[]): Outcome[] {
  const outcomes = new Map(earlier.map((outcome) => [outcome.id, outcome]));
  for (const { unique_id: id, status, message, failures = null } of results) {
    // Unit tests, exposures and the like are not among the manifest's nodes. An id is `TYPE.PACKAGE.NAME`.
    const [type = "", , ...name] = id.split(".");
    const node = nodes.get(id);
    const isNotable = status === "warn" || hasFailed({ status });
    outcomes.set(id, {
      id,
      type: node?.resource_type ?? type,
      name: node?.name ?? name.join("."),
      checksum: node?.checksum?.checksum ?? null,
      status,
      message: isNotable && message ? recordable(message, MESSAGE_LENGTH).replace(/\s+/g, " ").trim() : null,
      failures,
    });
  }
  return [...outcomes.values()];
}

/** Why the results of a retry do not complete the earlier ones, if they do not. */
export function changeSince(earlier: Outcome[], { results, nodes }: Artifacts): string | undefined {
  const ran = new Set(results.map((result) => result.unique_id));
  const gone = earlier.find((outcome) => isLeft(outcome) && !ran.has(outcome.id));
  if (gone) return `dbt no longer runs ${gone.id}`;
  const kept = earlier.filter((outcome) => !isLeft(outcome) && !isHook(outcome));
  const edited = kept.find(({ id, checksum }) => (nodes.get(id)?.checksum?.checksum ?? null) !== checksum);
  return edited && `${edited.id} has changed since it ran`;
}
