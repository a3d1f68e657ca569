export interface Mark {
  task: string;
  node: string;
  period: string;
  at: number;
}

/** Milliseconds on a clock that all processes share. */
export function now(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}

/** All that a node does, so it ends when it begins. A worker passes on what its node processes print. */
export function mark(task: string, node: string, period: string): void {
  process.stdout.write(`${JSON.stringify({ task, node, period, at: now() } satisfies Mark)}\n`);
}
