import { Refusal } from "../rules/refusal.ts";

/** Beginnings of error codes. */
const PASSING = [
  // The driver's and the system's, for a connection that was lost or could not be made.
  ...["CONNECT", "QUEUE_TIMEOUT", "QUERY_TIMEOUT", "ECONN", "EPIPE", "ETIMEDOUT", "ENOTFOUND", "ENOENT", "EAI_AGAIN"],
  ...["EHOST", "ENET", "EADDRNOTAVAIL"],
  // PostgreSQL's: a broken connection, lack of resources, a shutdown or a cancelled statement, and a standby.
  ...["08", "53", "57", "25006"],
  // A transaction that it ended for taking too long, or to break a deadlock.
  ...["25P03", "25P04", "55P03", "40P01"],
];

/** Turns an error that means "the database cannot do this now" into a refusal, and leaves others alone. */
export function asOutage(error: unknown): unknown {
  const { code, message } = (error ?? {}) as NodeJS.ErrnoException;
  if (typeof code !== "string" || !PASSING.some((start) => code.startsWith(start))) return error;
  return new Refusal("unavailable", `PostgreSQL cannot be reached: ${message || code}`, {
    fix: "Check that it is running and that DATABASE_URL names it, then try again.",
  });
}
