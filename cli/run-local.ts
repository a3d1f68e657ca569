import { url as debuggerUrl } from "node:inspector";
import colors from "picocolors";
import type { NodeServices } from "../activities/nodes/contract.ts";
import { inThisProcess, type ProjectCode } from "../activities/nodes/project-code.ts";
import { learnSecrets, redactJson } from "../activities/nodes/secrets.ts";
import { ProjectProcesses } from "../activities/processes/project-processes.ts";
import { checkParams } from "../definitions/options/params.ts";
import { logToStderr } from "../operations/runtime/log.ts";
import type { Json, JsonObject } from "../rules/manifest.ts";
import type { PartitionValues } from "../rules/partitions/partition.ts";
import { type LocalRun, runWithoutServer } from "../simulation/run-in-process.ts";
import type { Cli } from "./cli.ts";
import { taskLabel } from "./client/views.ts";
import { inEnvironmentWords } from "./environment.ts";
import { plain, table } from "./text.ts";

const SHOWN_LENGTH = 200;

export interface LocalOptions {
  approvals?: Record<string, boolean> | undefined;
  period: string;
  partition?: PartitionValues | undefined;
  params?: JsonObject | undefined;
  until?: string | undefined;
  /** Payloads for `event()`, by event name. */
  events?: Record<string, Json> | undefined;
}

/** `run --local`: prints the logs as they come and then the result, and fails unless the run succeeds. */
export async function runLocal(
  cli: Cli,
  task: string,
  { period, partition, params, until, approvals, events = {} }: LocalOptions,
): Promise<void> {
  // A debugger is attached to this process alone, so then the nodes run in it.
  const processes = debuggerUrl() ? undefined : await ProjectProcesses.open(cli.project, logToStderr);
  const code = processes ? sharingSecrets(processes) : inThisProcess(await cli.load());
  if (code.manifest.environment) cli.warn(`Running${inEnvironmentWords(code.manifest)}.`);
  const spec = code.manifest.tasks.find(({ name }) => name === task);
  if (spec) checkParams(spec, params);
  const interruption = new AbortController();
  // Nodes get their chance to stop cleanly, as when a run is terminated.
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interruption.abort());
  const result = await runWithoutServer(code, {
    task,
    period,
    partition,
    params,
    until,
    approvals,
    events: Object.entries(events).map(([name, payload]) => ({
      event: { project: code.manifest.project, name },
      payload,
    })),
    signal: interruption.signal,
    log(line) {
      const source = line.task === task ? line.node : `${line.task}/${line.node}`;
      cli.say(`${colors.gray(`${source} ${line.level}`)}  ${line.message}`);
    },
  });
  await processes?.close();
  const run = shown(result);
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
    `${taskLabel(run)} ${run.period} ${run.status}${run.reason ? `: ${plain(run.reason)}` : "."} It was not recorded.`,
  ]);
}

function shown(run: LocalRun): LocalRun {
  return {
    ...run,
    outputs: Object.fromEntries(
      Object.entries(run.outputs).map(([node, output]) => [node, redactJson(output ?? null)]),
    ),
    sent: run.sent.map((sent) => ({ ...sent, payload: redactJson(sent.payload) })),
    invoked: run.invoked.map(shown),
  };
}

/** Does what the database does for a worker: it hands the secrets in a value on to later nodes, and to what shows it. */
function sharingSecrets(code: ProjectCode): ProjectCode {
  const known = new Set<string>();
  const keep = (secrets: string[] = []): void => {
    learnSecrets(secrets);
    for (const secret of secrets) known.add(secret);
  };
  return {
    manifest: code.manifest,
    deliver: (channel, message) => code.deliver(channel, message),
    async runNode(task, node, job, given) {
      const services: NodeServices = {
        ...given,
        sendEvent(event, occurrence) {
          keep(occurrence.secrets);
          return given.sendEvent(event, occurrence);
        },
      };
      const outcome = await code.runNode(task, node, { ...job, secrets: [...known, ...(job.secrets ?? [])] }, services);
      if (outcome.status === "succeeded") keep(outcome.secrets);
      return outcome;
    },
  };
}
