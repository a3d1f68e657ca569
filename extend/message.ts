import type { NoticeKind } from "../rules/manifest.ts";

/** A notice, or what a `node.notify` sent. */
export interface Message {
  /** The same for every attempt, so that a receiver can drop repeats. */
  id: string;
  /** `message` is from a `node.notify`. */
  kind: NoticeKind | "message";
  project: string;
  task: string;
  period: string;
  title: string;
  text: string;
  /** The run's page in the console, if the installation has a public URL. */
  link: string | null;
}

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
