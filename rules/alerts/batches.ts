// Which of a channel's unsent notices go out next: urgent ones first, and a flood as one digest.
import type { Notice } from "../ledger/records.ts";
import type { ChannelSpec } from "../manifest.ts";

/** More notices of one priority than this within `FLOOD_WINDOW_MS` are a flood. */
const FLOOD = 5;
export const FLOOD_WINDOW_MS = 60_000;
/** A flood is gathered until no notice has come for this long, or its first has waited `FLOOD_WINDOW_MS`. */
const QUIET_MS = 5000;

export interface Unsent extends Pick<Notice, "kind"> {
  id: string;
  priority: number;
  incident: string | null;
  gathers: boolean;
  attempts: number;
  /** How long it has been due. It is negative while it waits to be tried again. */
  dueForMs: number;
}

/**
 * The notices for the next message, which is a digest if they are several. `unsent` is in the order in which they were
 * made. `recent` counts, by priority, those that were sent within the window.
 */
export function nextBatch(
  unsent: Unsent[],
  recent: ReadonlyMap<number, number>,
  channel: Pick<ChannelSpec, "digest" | "incidents">,
): Unsent[] {
  for (const { priority, notices } of groupsOf(unsent, channel)) {
    const count = notices.length + (recent.get(priority) ?? 0);
    const mayFold = channel.digest !== false && notices[0]?.kind !== "message";
    const isFlood = mayFold && (notices.some(({ gathers }) => gathers) || (count > FLOOD && !channel.incidents));
    const batch = isFlood ? gathered(notices, channel) : firstDue(notices);
    if (batch.length > 0) return batch;
  }
  return [];
}

interface Group {
  priority: number;
  notices: Unsent[];
}

/** The notices that may share a digest, most urgent first. Those of one incident stay together, and so in order. */
function groupsOf(unsent: Unsent[], { incidents }: Pick<ChannelSpec, "incidents">): Group[] {
  const priorities = new Map<string | null, number>();
  for (const { incident, priority } of unsent)
    if (incident !== null) priorities.set(incident, Math.min(priority, priorities.get(incident) ?? priority));
  const groups = new Map<string, Group>();
  for (const notice of unsent) {
    const priority = priorities.get(notice.incident) ?? notice.priority;
    const standsAlone = notice.kind === "message" || (incidents && notice.incident === null);
    const key = standsAlone
      ? `notice ${notice.id}`
      : incidents
        ? `incident ${notice.incident}`
        : `priority ${priority}`;
    const group = groups.get(key) ?? { priority, notices: [] };
    groups.set(key, group);
    group.notices.push(notice);
  }
  return [...groups.values()].sort((a, b) => a.priority - b.priority);
}

/** A notice that cannot be sent holds up only the later ones of its own incident. */
function firstDue(notices: Unsent[]): Unsent[] {
  const waiting = new Set<string | null>();
  for (const notice of notices) {
    if (notice.dueForMs >= 0 && !waiting.has(notice.incident)) return [notice];
    if (notice.incident !== null) waiting.add(notice.incident);
  }
  return [];
}

function gathered(notices: Unsent[], { incidents }: Pick<ChannelSpec, "incidents">): Unsent[] {
  const isReady = ({ attempts, dueForMs }: Unsent): boolean => dueForMs >= (attempts > 0 ? 0 : FLOOD_WINDOW_MS);
  const untried = notices.filter(({ attempts }) => attempts === 0);
  const isQuiet = untried.length > 0 && untried.every(({ dueForMs }) => dueForMs >= QUIET_MS);
  if (!isQuiet && !notices.some(isReady)) return [];
  // What resolves an incident cannot be part of what triggers it.
  const recovery = incidents ? notices.findIndex(({ kind }) => kind === "recovered") : -1;
  return recovery < 0 ? notices : notices.slice(0, Math.max(1, recovery));
}
