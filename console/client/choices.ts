// The API's enumerations. Each is written as a record, so that the compiler notices a value that is missing.
import type { QueryOf } from "../../api/contract.ts";
import type { Run, Task } from "./types.ts";

function all<Value extends string>(values: Record<Value, 0>): Value[] {
  return Object.keys(values) as Value[];
}

export const MODES = all<Task["mode"]>({ normal: 0, "dry-run": 0, paused: 0 });
export const PRIORITIES = all<Task["priority"]>({ highest: 0, high: 0, normal: 0, low: 0, lowest: 0 });
export const FREQUENCIES = all<Task["frequency"]>({
  ...{ minute: 0, hour: 0, day: 0, week: 0, month: 0, year: 0, once: 0, none: 0 },
});
export const STATUSES = all<Run["status"]>({
  ...{ failed: 0, terminated: 0, waiting: 0, paused: 0, queued: 0, running: 0, succeeded: 0, skipped: 0 },
});
export const CAUSES = all<Run["cause"]>({
  ...{ schedule: 0, inputs: 0, "catch-up": 0, queue: 0, run: 0, retry: 0, backfill: 0, rerun: 0 },
  ...{ "mark-success": 0, invoke: 0 },
});

export type Encoding = NonNullable<QueryOf<"POST /v1/task-names">["encoding"]>;
export const ENCODINGS = all<Encoding>({
  ...{ "utf-8": 0, "utf-16le": 0, "utf-16be": 0, "windows-1252": 0 },
  ...{ gb18030: 0, gbk: 0, big5: 0, shift_jis: 0, "euc-kr": 0 },
});
