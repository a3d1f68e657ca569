// Gathers an attempt's log lines, statistics and finished loop items, and stores them in batches.
import type { Held } from "../operations/engine/attempts.ts";
import { causeOf } from "../operations/runtime/log.ts";
import { retryOnOutage } from "../operations/runtime/retry-on-outage.ts";
import type { Services } from "../operations/runtime/services.ts";
import type { Json, LogLevel } from "../rules/manifest.ts";
import { saveItemStates } from "../store/item-states.ts";
import { appendLogs, type LogLine, type StoredOutput, saveLoopItems, saveStatistics } from "../store/node-data.ts";
import type { ItemReport, NodeStatistics } from "./nodes/contract.ts";
import { mergeReports } from "./nodes/items.ts";

const FLUSH_MS = 250;
export const LOG_LIMITS = { lines: 50_000, characters: 8_000_000, lastLines: 200 };

export class AttemptWriter {
  statistics: NodeStatistics | undefined;
  readonly #services: Services;
  readonly #held: Held;
  readonly #signal: AbortSignal;
  #lines: LogLine[] = [];
  #items = new Map<number, StoredOutput>();
  #itemStates = new Map<string, ItemReport>();
  #statisticsChanged = false;
  #kept = { lines: 0, characters: 0 };
  /** Past the limit only the last lines are kept, since they usually say why a node failed. */
  readonly #last: LogLine[] = [];
  #dropped = 0;
  #timer: NodeJS.Timeout | undefined;
  #writing: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(services: Services, held: Held, signal: AbortSignal) {
    this.#services = services;
    this.#held = held;
    this.#signal = signal;
  }

  log(level: LogLevel, message: string, item?: string): void {
    const line = { ...this.#line(level, message), item };
    const kept = this.#kept;
    if (kept.lines < LOG_LIMITS.lines && kept.characters < LOG_LIMITS.characters) {
      kept.lines++;
      kept.characters += message.length;
      this.#lines.push(line);
    } else {
      if (this.#last.length === 0)
        this.#lines.push(
          this.#line("warn", "The log has reached its limit. Its last lines follow when the attempt ends."),
        );
      if (this.#last.push(line) > LOG_LIMITS.lastLines) {
        this.#last.shift();
        this.#dropped++;
      }
    }
    this.#flushSoon();
  }

  report(statistics: NodeStatistics): void {
    this.statistics = statistics;
    this.#statisticsChanged = true;
    this.#flushSoon();
  }

  reportItems(reports: ItemReport[]): void {
    mergeReports(this.#itemStates, reports);
    this.#flushSoon();
  }

  /** Resolves once the item is stored. Items that finish together share a write. */
  finishItem(index: number, output: Json, secrets?: string[]): Promise<void> {
    this.#items.set(index, { output, secrets });
    return this.#flush();
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    if (this.#dropped > 0) this.#lines.push(this.#line("warn", `${this.#dropped} lines were left out.`));
    this.#lines.push(...this.#last);
    await this.#flush().catch((error) => this.#warn(error));
  }

  #line(level: LogLevel, message: string): LogLine {
    const { runId, job } = this.#held;
    return { runId, node: job.node, attempt: job.attempt, at: Date.now(), level, message };
  }

  #flushSoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#flush().catch((error) => this.#warn(error));
    }, FLUSH_MS);
  }

  #flush(): Promise<void> {
    this.#next ??= this.#writing.then(() => {
      this.#next = undefined;
      return this.#write();
    });
    this.#writing = this.#next.catch(() => {});
    return this.#next;
  }

  async #write(): Promise<void> {
    const { sql } = this.#services.store;
    const [lines, items, statistics] = [this.#lines, this.#items, this.#statisticsChanged && this.statistics];
    const { runId, node, lease, job } = this.#held;
    // A share writes under the name of its node.
    const key = { runId, node: job.node };
    const states = [...this.#itemStates.values()];
    this.#itemStates = new Map();
    this.#lines = [];
    this.#items = new Map();
    this.#statisticsChanged = false;
    if (items.size > 0) await retryOnOutage(this.#signal, () => saveLoopItems(sql, key, { node, lease }, items));
    if (states.length > 0) await retryOnOutage(this.#signal, () => saveItemStates(sql, key, { node, lease }, states));
    if (lines.length > 0) await retryOnOutage(this.#signal, () => appendLogs(sql, runId, lines));
    if (statistics) await retryOnOutage(this.#signal, () => saveStatistics(sql, { runId, node }, lease, statistics));
  }

  #warn(error: unknown): void {
    this.#services.log("warn", "Some of a node's log was not stored.", {
      run: this.#held.runId,
      error: causeOf(error),
    });
  }
}
