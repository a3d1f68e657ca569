// Jobs, approvals and `finally` amid the faults: an operator who approves and terminates, and the promise about them.
import { setTimeout } from "node:timers/promises";
import { type Cluster, until } from "./cluster.ts";
import type { Entry, WaitStep } from "./project/journal.ts";

/** Far above every outage and timeout that a step waits out. */
const STEP_MS = 300_000;
const RETRY_MS = 300;

export class Operator {
  /** Steps that never came. */
  readonly stuck: string[] = [];
  readonly #cluster: Cluster;
  readonly #stories: Promise<unknown>[] = [];
  #isDismissed = false;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Starts a run that is to be approved, or the next time one that is to be terminated. */
  startRun(): void {
    const number = this.#stories.length;
    const story = this.#follow(number % 2 === 0 ? "signed" : "doomed", number);
    this.#stories.push(story.catch((error) => this.#isDismissed || this.stuck.push(error.message)));
  }

  async idle(): Promise<void> {
    await Promise.all(this.#stories);
  }

  /** Gives up on the runs that it follows. */
  dismiss(): void {
    this.#isDismissed = true;
  }

  async #follow(task: string, number: number): Promise<void> {
    const period = new Date(Date.UTC(2020, 0, 1 + number)).toISOString().slice(0, 10);
    const { id: run } = await this.#post(`/v1/tasks/${task}/runs`, { period });
    const isDoomed = task === "doomed";
    await this.#awaitStep(run, isDoomed ? "checked" : "asked");
    this.#cluster.note({ kind: "wait", step: isDoomed ? "terminating" : "approving", run });
    await this.#post(`/v1/actions/${isDoomed ? "terminate" : "approve"}`, { runs: [run] });
    await this.#awaitStep(run, "cleaned");
  }

  async #awaitStep(run: string, step: WaitStep["step"]): Promise<void> {
    const isThere = (entry: Entry): boolean => entry.kind === "wait" && entry.run === run && entry.step === step;
    if (!(await until(STEP_MS, () => this.#isDismissed || this.#cluster.journal().some(isThere))))
      throw new Error(`Run ${run} never ${step}.`);
  }

  /** An approval is refused until its question is on record, so every refusal is tried again. */
  async #post(path: string, body: object): Promise<{ id: string }> {
    const headers = { "idempotency-key": path + JSON.stringify(body) };
    const deadline = Date.now() + STEP_MS;
    for (let tries = 0; Date.now() < deadline && !this.#isDismissed; tries++) {
      const answer = await this.#cluster.request(tries, path, body, headers).catch(() => {});
      const result = await answer?.json().catch(() => {});
      if (answer?.ok && result) return result;
      await setTimeout(RETRY_MS);
    }
    throw new Error(`${path} never accepted ${JSON.stringify(body)}.`);
  }
}

/** What must never have happened. A job counts as recorded once it has been checked. */
export function checkWaits(journal: Entry[]): string[] {
  const broken: string[] = [];
  const runs = new Map<string, WaitStep[]>();
  // A worker that froze with a node in hand cannot know that it has lost it.
  const everFrozen = new Set<number | undefined>();
  for (const entry of journal) {
    if (entry.kind === "frozen") everFrozen.add(entry.pid);
    if (entry.kind !== "wait") continue;
    const { run, step, job, pid } = entry;
    const earlier = runs.get(run) ?? [];
    runs.set(run, [...earlier, entry]);
    const had = (wanted: WaitStep["step"]): WaitStep | undefined => earlier.find((each) => each.step === wanted);
    const recorded = had("checked")?.job;
    const fault = (holds: unknown, words: string): unknown => holds && broken.push(`Run ${run} ${words}.`);
    fault(step === "submitted" && recorded && !everFrozen.has(pid), "submitted a recorded job again");
    fault(job && step !== "submitted" && (recorded ?? job) !== job, "changed its job");
    fault(step === "cancelled" && !had("terminating"), "cancelled a job without being terminated");
    fault(step === "used" && !had("approving"), "went on without an approval");
    fault(step === "cleaned" && had("terminating") && !had("cancelled"), "left its job running after a terminate");
    fault(step === "cleaned" && !had("terminating") && !had("used"), "cleaned up before its work was over");
  }
  return broken;
}
