// Turns stored notices into the message that a channel gets.
import { createHash } from "node:crypto";
import { clipToBytes, type Message } from "../../extend/message.ts";
import type { Catalog } from "../../rules/catalog/catalog.ts";
import { partitionField } from "../../rules/partitions/partition.ts";
import type { StoredNotice } from "../../store/notices.ts";
import { runLink } from "../runtime/effects.ts";
import type { Services } from "../runtime/services.ts";

const MAX_ENTRIES = 100;
const ENTRY_BYTES = 300;
/** Of the notices of one kind about one task, a digest's text names this many. */
const NAMED_OF_TASK = 3;

/** One notice as itself, or several as a digest. */
export function messageOf(services: Services, notices: StoredNotice[]): Message {
  const messages = notices.map((notice) => singleMessage(services, services.store.knownCatalog, notice));
  const [first] = messages as [Message];
  if (messages.length === 1) return first;
  const { project, task, period, incident } = first;
  const ids = messages.map(({ id }) => id).join();
  const counts = [...groupedBy(messages, ({ kind }) => kind)].map(([kind, { length }]) => `${length} ${kind}`);
  const subject = messages.every((each) => each.task === task) ? task : project;
  return {
    id: `digest-${createHash("sha256").update(ids).digest("hex").slice(0, 24)}`,
    ...{ kind: "digest", project, task, period },
    title: `${messages.length} notices about ${subject}: ${counts.join(", ")}`,
    text: [...groupedBy(messages, (each) => `${each.task} ${each.kind}`).values()].flatMap(linesOf).join("\n"),
    link: services.publicUrl ? `${services.publicUrl}/?project=${encodeURIComponent(project)}` : null,
    ...(incident && messages.every((each) => each.incident === incident) && { incident }),
    count: messages.length,
    notices: messages.slice(0, MAX_ENTRIES).map((each) => ({ ...each, text: startOf(each.text) })),
  };
}

function singleMessage(services: Services, { tasks }: Catalog, notice: StoredNotice): Message {
  const { id, kind, project, period, title, text, runId, createdAt, incident } = notice;
  const subject = tasks.get(notice.taskId);
  const { name: task = "", project: home = project } = subject ?? {};
  const query = new URLSearchParams({ period });
  for (const member of Object.entries(subject?.partition?.values ?? {})) query.append("partition", member.join("="));
  const taskLink = `${services.publicUrl}/tasks/${encodeURIComponent(home)}/${encodeURIComponent(task)}?${query}`;
  const link = services.publicUrl ? (runId ? runLink(services, runId) : taskLink) : null;
  const message = { id: `${createdAt.toString(36)}-${id}`, kind, project, task, period, title, text, link };
  return { ...message, ...partitionField(subject), ...(incident && { incident }) };
}

function linesOf(alike: Message[]): string[] {
  const lines = alike.slice(0, NAMED_OF_TASK).map(({ title, text }) => (text ? `${title}: ${startOf(text)}` : title));
  const [{ kind, task }] = alike as [Message];
  const more = alike.length - lines.length;
  return more > 0 ? [...lines, `… and ${more} more "${kind}" about ${task}`] : lines;
}

function startOf(text: string): string {
  return clipToBytes(text.slice(0, ENTRY_BYTES + 1).replace(/\s+/g, " "), ENTRY_BYTES);
}

function groupedBy(messages: Message[], keyOf: (message: Message) => string): Map<string, Message[]> {
  const groups = new Map<string, Message[]>();
  for (const message of messages) {
    const group = groups.get(keyOf(message)) ?? [];
    groups.set(keyOf(message), group);
    group.push(message);
  }
  return groups;
}
