import { condition, setCurrentDetails } from "@temporalio/workflow";
import type { Dispatch } from "../rules/nodes/dispatch.ts";

const MAX_LISTED = 20;
/** Temporal allows a summary 400 bytes, and a character can take three. */
const SUMMARY_LENGTH = 125;

/** The timers of a run's waiting nodes, and what the Temporal UI says of them. */
export class Waits {
  readonly #answered = new Set<string>();
  readonly #lines = new Map<string, string>();

  answer(node: string): void {
    this.#answered.add(node);
  }

  /** Called as the node's activity starts, which reads any answer that has come so far. */
  forgetAnswer(node: string): void {
    this.#answered.delete(node);
  }

  async sitOut(node: string, wait: NonNullable<Dispatch["wait"]>, delayMs: number): Promise<void> {
    const words = `${node} waits for ${wait.for}`;
    this.#lines.set(node, `- ${asCode(words)}, since ${new Date(wait.since).toISOString()}`);
    this.#show();
    try {
      await condition(() => this.#answered.has(node), delayMs, { summary: asCode(words.slice(0, SUMMARY_LENGTH)) });
    } finally {
      this.#lines.delete(node);
      this.#show();
    }
  }

  #show(): void {
    const lines = [...this.#lines.values()];
    const more = lines.length > MAX_LISTED ? [`- and ${lines.length - MAX_LISTED} more`] : [];
    setCurrentDetails([...lines.slice(0, MAX_LISTED), ...more].join("\n"));
  }
}

/** The UI reads Markdown, and a job's handle is anyone's text. */
function asCode(text: string): string {
  return `\`${text.replace(/[`\s\p{Cs}]/gu, " ")}\``;
}
