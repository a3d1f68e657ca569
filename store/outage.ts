import { Refusal } from "../rules/refusal.ts";

/** Lost connections, by the driver's and the system's codes; and PostgreSQL's for shutdown and lack of resources. */
const OUTAGE =
  /^(CONNECT|ECONN|EPIPE|ETIMEDOUT|ENOTFOUND|ENOENT|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|Q[A-Z]+_TIMEOUT|08|53|57P|25P03|25006)/;

/** Turns an error that means "the database cannot be reached now" into a refusal, and leaves others alone. */
export function asOutage(error: unknown): unknown {
  const { code, message } = (error ?? {}) as NodeJS.ErrnoException;
  if (typeof code !== "string" || !OUTAGE.test(code)) return error;
  return new Refusal("unavailable", `PostgreSQL cannot be reached: ${message || code}`, {
    fix: "Check that it is running and that DATABASE_URL names it, then try again.",
  });
}
