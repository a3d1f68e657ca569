import { type NodeFailure, retryAfterMs } from "../../../extend.ts";

/** Timeout, conflict, locked, too early, too many requests: the same request may succeed later. */
const PASSING_CLIENT_ERRORS = [408, 409, 423, 425, 429];
/** Not implemented, version not supported. */
const LASTING_SERVER_ERRORS = [501, 505];
/** GitHub answers 403 when its limit is used up. */
const QUOTA_ERRORS = [403, 429];
/** A reset above this is a time since 1970, and not a number of seconds from now. */
const EPOCH_SECONDS = 1e9;

/** Whether and when to try again after a status that is not success. */
export function retryAdvice({ status, headers }: Response, retryOn: number[] = []): NodeFailure["retry"] {
  const afterMs = retryAfterMs(headers) ?? (QUOTA_ERRORS.includes(status) ? quotaWaitMs(headers) : undefined);
  if (afterMs !== undefined) return { afterMs };
  const mayChange = status >= 500 ? !LASTING_SERVER_ERRORS.includes(status) : PASSING_CLIENT_ERRORS.includes(status);
  return mayChange || retryOn.includes(status) ? undefined : false;
}

/** How long until the API's rate limit starts afresh, if its headers say that it is used up. */
export function quotaWaitMs(headers: Headers): number | undefined {
  const prefix = ["x-ratelimit", "x-rate-limit", "ratelimit"].find((name) => headers.get(`${name}-remaining`) === "0");
  const reset = Number((prefix && headers.get(`${prefix}-reset`)) ?? Number.NaN);
  if (!(reset >= 0)) return undefined;
  if (reset < EPOCH_SECONDS) return reset * 1000;
  const serverTime = Date.parse(headers.get("date") ?? "") || Date.now();
  return Math.max(0, (reset < EPOCH_SECONDS * 1000 ? reset * 1000 : reset) - serverTime);
}
