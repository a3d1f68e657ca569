import type { NoticeKind } from "../rules/manifest.ts";

/** A notice, a digest of many, or what a `node.notify` sent. */
export interface Message {
  /** The same for every attempt, so that a receiver can drop repeats. */
  id: string;
  /** `message` is from a `node.notify`. A `digest` has the task and period of its first notice. */
  kind: NoticeKind | "message" | "digest";
  project: string;
  task: string;
  period: string;
  /** The members, by dimension, if it is about one partition. */
  partition?: Readonly<Record<string, string>>;
  title: string;
  text: string;
  /** The run's page in the console, if the installation has a public URL. */
  link: string | null;
  /** Names the trouble that it is about. The `recovered` notice that ends that trouble has the same. */
  incident?: string;
  /** For a digest: how many notices it stands for. */
  count?: number;
  /** For a digest: its first 100 notices, each with the start of its text. */
  notices?: DigestEntry[];
}

/** One of the notices that a digest stands for. */
export type DigestEntry = Omit<Message, "count" | "notices">;

const ELLIPSIS = "…";

/** Cuts text to at most this many bytes of UTF-8. It cuts between characters, and marks the cut. */
export function clipToBytes(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const room = new Uint8Array(Math.max(0, bytes - Buffer.byteLength(ELLIPSIS)));
  return text.slice(0, new TextEncoder().encodeInto(text, room).read) + ELLIPSIS;
}

/** Title, text and link as plain text. The text gives way, so that the link always fits. */
export function plainText({ title, text, link }: Message, bytes: number): string {
  const ending = link ? `\n${link}` : "";
  return clipToBytes(`${title}\n${text}`.trim(), bytes - Buffer.byteLength(ending)) + ending;
}
