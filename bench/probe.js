// Loaded into each measured process with --import. Plain JavaScript, so that Tidegate's build runs without a loader.
import { subscribe } from "node:diagnostics_channel";
import { writeFileSync } from "node:fs";
import { PerformanceObserver } from "node:perf_hooks";
import { isMainThread } from "node:worker_threads";

let statements = 0;
let roundTrips = 0;
let temporalCalls = 0;

/** @returns {import("./process.ts").Usage} */
function usage() {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  return { statements, roundTrips, temporalCalls, cpuMs: (userCPUTime + systemCPUTime) / 1000, peakMiB: maxRSS / 1024 };
}

// A worker's node processes inherit the flag that loads this file, and their channel is the worker's.
const isNodeProcess = process.argv[1]?.endsWith("child.js");

if (isMainThread && !isNodeProcess) {
  subscribe("tracing:postgres:query:asyncEnd", (message) => {
    const { query, result } = /** @type {{ query: string | null, result?: unknown[] }} */ (message);
    roundTrips++;
    // A batch has no text of its own, and a result for each of its statements.
    statements += query === null ? (result?.length ?? 1) : 1;
  });
  // Each call of Temporal's client is one HTTP/2 stream. A worker's own polls are made in native code, and not seen.
  new PerformanceObserver((list) => {
    temporalCalls += list.getEntriesByName("Http2Stream").length;
  }).observe({ type: "http2" });
  const { BENCH_USAGE_FILE } = process.env;
  if (BENCH_USAGE_FILE) process.on("exit", () => writeFileSync(BENCH_USAGE_FILE, JSON.stringify(usage())));
  else process.on("message", () => process.send?.(usage())).on("disconnect", () => process.exit());
}
