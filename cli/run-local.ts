import colors from "picocolors";
import type { Json, JsonObject } from "../rules/manifest.ts";
import { runInProcess } from "../simulation/run-in-process.ts";
import type { Cli } from "./cli.ts";
import { plain, table } from "./text.ts";

const SHOWN_LENGTH = 200;

export interface LocalOptions {
  period: string;
  params?: JsonObject | undefined;
  until?: string | undefined;
  /** Payloads for `event()`, by event name. */
  events?: Record<string, Json> | undefined;
}

/** `run --local`: prints the logs as they come and then the result, and fails unless the run succeeds. */
export async function runLocal(
  cli: Cli,
  task: string,
  { period, params, until, events = {} }: LocalOptions,
): Promise<void> {
  const compiled = await cli.load();
  const interruption = new AbortController();
  // Shell nodes have process groups of their own, which would outlive this process.
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interruption.abort());
  const run = await runInProcess(compiled, {
    task,
    period,
    params,
    until,
    events: Object.entries(events).map(([name, payload]) => ({
      event: { project: compiled.manifest.project, name },
      payload,
    })),
    signal: interruption.signal,
    log(line) {
      const source = line.task === task ? line.node : `${line.task}/${line.node}`;
      cli.say(`${colors.gray(`${source} ${line.level}`)}  ${line.message}`);
    },
  });
  if (run.status !== "succeeded") process.exitCode = 1;
  cli.print(run, () => [
    table(
      ["Node", "Status", "Attempts", "Result"],
      Object.entries(run.nodes).map(([name, { status, attempts, reason }]) => {
        const result = reason ?? JSON.stringify(run.outputs[name]) ?? "";
        return [
          name,
          status,
          attempts,
          plain(result.length > SHOWN_LENGTH ? `${result.slice(0, SHOWN_LENGTH)}…` : result),
        ];
      }),
    ),
    ...run.sent.map(({ event, period }) => `Not sent: event ${event} for ${plain(period)}.`),
    ...run.notified.map(({ channel, title }) => `Not sent: "${plain(title)}" to ${channel}.`),
    `${run.task} ${run.period} ${run.status}${run.reason ? `: ${plain(run.reason)}` : "."} It was not recorded.`,
  ]);
}
