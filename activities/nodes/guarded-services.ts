import type { JsonObject, LogLevel } from "../../rules/manifest.ts";
import type { NodeServices } from "./contract.ts";
import { mapText, storable } from "./output.ts";
import { redact, redactJson } from "./secrets.ts";

const LOG_LEVELS: readonly LogLevel[] = ["debug", "info", "warn", "error"];
export const LINE_LENGTH = 16_384;

/** Text that is safe to keep. It is redacted first, as a cut through a secret would leave its start in view. */
export function recordable(text: string, length = LINE_LENGTH): string {
  const redacted = redact(text);
  return storable(redacted.length > length ? `${redacted.slice(0, length)}… [cut]` : redacted);
}

/** The services as a node sees them: nothing secret or unstorable gets through, and nothing at all after `close`. */
export function guarded(
  given: NodeServices,
  logLevel: LogLevel,
  signal: AbortSignal,
): { services: NodeServices; close(): void } {
  let closed = false;
  const open = (): NodeServices => {
    if (closed) throw new Error("This attempt at the node has ended.");
    return given;
  };
  const services: NodeServices = {
    signal,
    log(level, message) {
      if (!closed && LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(logLevel)) given.log(level, recordable(message));
    },
    report(statistics) {
      const dirty = mapText(statistics.dirty, recordable) as Record<string, number>;
      if (!closed) given.report({ ...statistics, dirty });
    },
    keepDirtyRows: async (rows) =>
      open().keepDirtyRows(
        rows.map(({ line, reason, row }) => ({ line, reason: recordable(reason), row: mapText(row, recordable) })),
      ),
    finishedItems: async () => open().finishedItems(),
    finishItem: async (index, output) => open().finishItem(index, redactJson(output)),
    sendEvent: async (event, occurrence) =>
      open().sendEvent(event, { ...occurrence, payload: redactJson(occurrence.payload) }),
    upstream: async (task) => open().upstream(task),
    invoke: async (task, run) => open().invoke(task, { ...run, params: redactJson(run.params) as JsonObject }),
    notify: async (channel, { title, text }) =>
      open().notify(channel, { title: recordable(title), text: recordable(text) }),
  };
  return {
    services,
    close() {
      closed = true;
    },
  };
}
