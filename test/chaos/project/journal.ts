// One file to which nodes, the sender and the faults all append. Its order is the order in which things happened.
import { appendFileSync, readFileSync } from "node:fs";

export interface Attempt {
  kind: "start";
  task: string;
  period: string;
  run: string;
  node: string;
  /** The worker's. */
  pid: number;
  /** Only this attempt has it. It is the node's output. */
  token: string;
  /** The tokens that it was handed by earlier nodes and runs, which shows that those results were recorded. */
  read: string[];
  /** The payload of the queue's occurrence. */
  order?: string | undefined;
}

/** A step of a run with a job and an approval. The operator notes what it is about to do. */
export interface WaitStep {
  kind: "wait";
  step: "submitted" | "checked" | "cancelled" | "asked" | "used" | "cleaned" | "approving" | "terminating";
  run: string;
  job?: string | undefined;
  pid?: number;
}

export type Entry =
  | Attempt
  | WaitStep
  | { kind: "end"; token: string }
  /** `subject` is a period, or an order's id. */
  | { kind: "sending" | "accepted"; event: string; subject: string }
  | { kind: "frozen" | "thawed"; pid: number }
  | { kind: "due"; period: string }
  | { kind: "fault"; name: string };

export function note(path: string, entry: Entry): void {
  appendFileSync(path, `${JSON.stringify({ ...entry, at: new Date() })}\n`);
}

export function readJournal(path: string): Entry[] {
  return readFileSync(path, "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}
