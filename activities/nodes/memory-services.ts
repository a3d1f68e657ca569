import type { Json, JsonObject, LogLevel, Reference } from "../../rules/manifest.ts";
import type { CheckResult } from "../../rules/nodes/check-result.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { DirtyRow, ItemReport, NodeServices, NodeStatistics, RunOutputs } from "./contract.ts";
import { mergeReports } from "./items.ts";
import { takeSlot } from "./slots.ts";

export interface MemoryServices extends NodeServices {
  logs: { level: LogLevel; message: string }[];
  /** The last that were reported. */
  statistics: NodeStatistics | undefined;
  dirtyRows: DirtyRow[];
  check?: CheckResult;
  items: Map<number, Json>;
  itemStates: Map<string, ItemReport>;
  /** One for each key. */
  sent: ({ event: Reference } & Parameters<NodeServices["sendEvent"]>[1])[];
  invoked: { task: Reference; period?: string; params: JsonObject }[];
  notified: { channel: string; title: string; text: string }[];
}

/** Services for one node of one run, which keep what happened. `given` supplies what has to come from outside. */
export function memoryServices(
  given: Partial<Pick<NodeServices, "signal" | "recentCheckValues" | "log" | "upstream" | "invoke">> = {},
): MemoryServices {
  const sentKeys = new Set<string>();
  const services: MemoryServices = {
    logs: [],
    statistics: undefined,
    dirtyRows: [],
    items: new Map(),
    itemStates: new Map(),
    reportItems: async (reports) => mergeReports(services.itemStates, reports),
    sent: [],
    invoked: [],
    notified: [],
    signal: given.signal ?? new AbortController().signal,
    log: given.log ?? ((level, message) => services.logs.push({ level, message })),
    takeSlot,
    report(statistics) {
      services.statistics = statistics;
    },
    async keepDirtyRows(rows) {
      for (const row of rows) services.dirtyRows.push(row);
    },
    async recordCheck(result) {
      services.check = result;
    },
    recentCheckValues: given.recentCheckValues ?? (async (): Promise<number[]> => []),
    finishedItems: async (fromIndex = 0) => new Map([...services.items].filter(([index]) => index >= fromIndex)),
    resumedItems: async () => new Map(),
    openCallback: async () => ({ url: "http://tidegate.invalid/callback", token: "none", isLocal: true }),
    async finishItem(index, output) {
      services.items.set(index, structuredClone(output));
    },
    async sendEvent(event, occurrence) {
      if (!sentKeys.has(occurrence.key)) services.sent.push({ event, ...occurrence });
      sentKeys.add(occurrence.key);
    },
    upstream: given.upstream ?? (async (): Promise<RunOutputs[]> => []),
    async invoke(task, run) {
      services.invoked.push({ task, ...run });
      if (given.invoke) return given.invoke(task, run);
      throw new Refusal("unavailable", `The task "${task.name}" cannot be invoked without a server.`);
    },
    listMembers: async (values) => ({ listed: values.length, changed: 0 }),
    async notify(channel, message) {
      services.notified.push({ channel, ...message });
    },
  };
  return services;
}
