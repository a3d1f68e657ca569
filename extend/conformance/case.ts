import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

/** One check of an extension. It throws if the extension fails it, so any test runner can run it. */
export interface ConformanceCase {
  /** What it checks, as a test's title. */
  name: string;
  run(): Promise<void>;
}

/** The work's result, or a failure with this message if it takes longer. */
export async function within<Result>(ms: number, message: string, work: Promise<Result>): Promise<Result> {
  const done = new AbortController();
  const late = sleep(ms, undefined, { signal: done.signal }).then(() => assert.fail(message));
  return Promise.race([work, late]).finally(() => done.abort());
}

/** Sets variables of this process's environment while `work` runs. `undefined` unsets one. */
export async function withEnv<Result>(
  variables: Record<string, string | undefined>,
  work: () => Promise<Result>,
): Promise<Result> {
  const before = Object.keys(variables).map((name) => [name, process.env[name]] as const);
  setEnv(Object.entries(variables));
  try {
    return await work();
  } finally {
    setEnv(before);
  }
}

function setEnv(entries: (readonly [string, string | undefined])[]): void {
  for (const [name, value] of entries) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
}

/** Fails if any of the secrets is in what would be stored or shown. */
export function assertHidden(secrets: string[], place: string, shown: unknown): void {
  const text = JSON.stringify(shown);
  for (const secret of secrets) {
    assert.ok(!text.includes(JSON.stringify(secret).slice(1, -1)), `A secret is in ${place}: ${text.slice(0, 500)}`);
  }
}
