// What the rules need of a manifest at run time. It is apart from the schema, so that workflows do not bundle zod.

export const MANIFEST_FORMAT = 1;
export const PRIORITIES = ["highest", "high", "normal", "low", "lowest"] as const;
export const NOTICE_KINDS = [
  "failure",
  "retry",
  "timeout",
  "dirty-rows",
  "success",
  "deadline",
  "blocked",
  "stale",
  "slow",
  "recovered",
  "warning",
] as const;

/** A value that JSON can carry. */
export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
/** An object that JSON can carry. */
export type JsonObject = { [key: string]: Json };

/** The task that runs an event's poll has the event's name, and then this. */
export const POLL_SUFFIX = ".poll";
