import type { JsonObject, LogLevel } from "../../rules/manifest.ts";
import { MAX_SAMPLE_ROWS } from "../../rules/nodes/check-result.ts";
import type { ItemReport, NodeServices, RunOutputs } from "./contract.ts";
import { mapText, storable } from "./output.ts";
import { learnSecrets, redact, redactJson, secretsIn } from "./secrets.ts";

const LOG_LEVELS: readonly LogLevel[] = ["debug", "info", "warn", "error"];
/** The most characters that are kept of a line of a node's log. */
export const LINE_LENGTH = 16_384;
const ITEM_TEXT_LENGTH = 300;
const CHECK_TEXT_LENGTH = 1000;

/** Text that is safe to keep. It is redacted first, as a cut through a secret would leave its start in view. */
export function recordable(text: string, length = LINE_LENGTH): string {
  const redacted = redact(text);
  return storable(redacted.length > length ? `${redacted.slice(0, length)}… [cut]` : redacted);
}

/** The services as a node sees them: text is redacted, data is marked with its secrets, and nothing passes after `close`. */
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
    log(level, message, item) {
      if (!closed && LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(logLevel))
        given.log(level, recordable(message), item);
    },
    takeSlot: async (key, limit) => slotUnlessAborted(open().takeSlot(key, limit), signal),
    report(statistics) {
      const dirty = mapText(statistics.dirty, recordable) as Record<string, number>;
      if (!closed) given.report({ ...statistics, dirty });
    },
    keepDirtyRows: async (rows) =>
      open().keepDirtyRows(
        rows.map(({ line, reason, row }) => ({
          line,
          reason: recordable(reason),
          row: mapText(redactJson(row), recordable),
        })),
      ),
    async recordCheck({ status, value, summary, rows }) {
      const clip = (text: string): string => recordable(text, CHECK_TEXT_LENGTH);
      const sample = rows.slice(0, MAX_SAMPLE_ROWS).map((row) => mapText(redactJson(row), clip) as JsonObject);
      return open().recordCheck({ status, value, summary: clip(summary), rows: sample });
    },
    recentCheckValues: async (periods) => open().recentCheckValues(periods),
    reportItems: async (reports) => open().reportItems(reports.map(recordableReport)),
    finishedItems: async (fromIndex) => open().finishedItems(fromIndex),
    resumedItems: async () => open().resumedItems(),
    openCallback: async () => open().openCallback(),
    finishItem: async (index, output) => open().finishItem(index, output, secretsIn(output)),
    sendEvent: async (event, occurrence) =>
      open().sendEvent(event, { ...occurrence, secrets: secretsIn(occurrence.payload) }),
    upstream: async (task) => (await open().upstream(task)).map(withoutSecretList),
    async invoke(task, run) {
      const ended = await open().invoke(task, { ...run, secrets: secretsIn(run.params) });
      return ended && withoutSecretList(ended);
    },
    listMembers: async (values) => open().listMembers(values),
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

function recordableReport({ label, attempts, ...report }: ItemReport): ItemReport {
  const cut = (text: string): string => recordable(text, ITEM_TEXT_LENGTH);
  const each = Object.entries(attempts).map(([key, one]) => [key, { ...one, error: one.error && cut(one.error) }]);
  return { ...report, ...(label !== undefined && { label: cut(label) }), attempts: Object.fromEntries(each) };
}

function withoutSecretList({ secrets, ...run }: RunOutputs): RunOutputs {
  learnSecrets(secrets);
  return run;
}

function slotUnlessAborted(slot: Promise<() => void>, signal: AbortSignal): Promise<() => void> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal.reason);
    if (signal.aborted) giveUp();
    signal.addEventListener("abort", giveUp);
    slot.then((free) => {
      signal.removeEventListener("abort", giveUp);
      if (signal.aborted) free();
      else resolve(free);
    }, reject);
  });
}
