import type { AuditEntry } from "../../rules/ledger/records.ts";
import type { JsonObject } from "../../rules/manifest.ts";

/** An entry about a token, a grant or a sign-in. It is in no project, so only admins see it. */
export function accessEntry(
  actor: string,
  action: string,
  subject: string,
  given: JsonObject,
  reason?: string,
): AuditEntry {
  const details = reason === undefined ? given : { ...given, reason };
  return { at: Date.now(), project: "", actor, action, taskId: null, subject, details };
}
