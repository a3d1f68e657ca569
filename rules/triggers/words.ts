import type { Run } from "../ledger/records.ts";
import type { Period } from "../time/period.ts";
import type { Finding } from "./inputs.ts";

const FINDINGS_NAMED = 5;

/** One unmet input, as a clause. `period` is the waiting trigger's. */
export function findingInWords({ source, period: own, fact, state }: Finding, period: Period | null): string {
  const subject = own ? `${source.name} ${own.key}` : source.name;
  switch (state) {
    case "absent":
      return `${subject} ${(period && source.link.needs(period).absent) ?? "is not a member now"}`;
    case "no members":
      return `${subject} has no partition, since no member of ${(source.task ?? source.event).spec.per?.join(" and ")} counts`;
    case "empty":
      return `${subject} had no occurrence`;
    case "missing":
      return source.task ? `${subject} has not run` : `event ${subject} has not come`;
    case "under way":
      return `${subject} ${(fact as Run).endedAt === null ? `is ${(fact as Run).status}` : "had not ended"}`;
    case "expired":
      return `event ${subject} expired`;
    case "revoked":
      return `event ${subject} was revoked`;
    case "used":
      return `${subject} has already fired this trigger`;
    case "skipped":
    case "terminated":
      return `${subject} was ${state}`;
    default:
      return `${subject} ${state === "live" ? "has come" : state}`;
  }
}

export function findingsInWords(findings: Finding[], period: Period | null): string {
  const named = findings.slice(0, FINDINGS_NAMED).map((finding) => findingInWords(finding, period));
  const more = findings.length - named.length;
  return more > 0 ? `${named.join("; ")}; and ${more} more` : named.join("; ");
}
