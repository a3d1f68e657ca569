import { type NodeFailure, retryAfterMs } from "../../../extend.ts";

/** Timeout, conflict, locked, too early, too many requests: the same request may succeed later. */
const PASSING_CLIENT_ERRORS = [408, 409, 423, 425, 429];
/** Not implemented, version not supported. */
const LASTING_SERVER_ERRORS = [501, 505];

/** Whether and when to try again after a status that is not success. */
export function retryAdvice({ status, headers }: Response, retryOn: number[] = []): NodeFailure["retry"] {
  const afterMs = retryAfterMs(headers);
  if (afterMs !== undefined) return { afterMs };
  const mayChange = status >= 500 ? !LASTING_SERVER_ERRORS.includes(status) : PASSING_CLIENT_ERRORS.includes(status);
  return mayChange || retryOn.includes(status) ? undefined : false;
}
