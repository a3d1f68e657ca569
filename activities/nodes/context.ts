import type { NodeContext, UpstreamRun } from "../../definitions/declare/context.ts";
import type { DeclaredTask } from "../../definitions/declare/declared.ts";
import type { EventHandle, TaskHandle } from "../../definitions/declare/handles.ts";
import { type ClientSource, type DatabaseClient, OPEN_CLIENT } from "../../extend/database-client.ts";
import type { EdgeSpec, Json, JsonObject, NodeSpec, Reference } from "../../rules/manifest.ts";
import type { PartitionValues } from "../../rules/partitions/partition.ts";
import { Refusal } from "../../rules/refusal.ts";
import { runPeriod } from "../../rules/time/run-period.ts";
import type { NodeJob, NodeResult, NodeServices } from "./contract.ts";
import { fitted } from "./failure.ts";
import { fingerprintOf, seriesNamer } from "./fingerprint.ts";
import { logOf } from "./log.ts";
import { toJson } from "./output.ts";
import type { NodeCall } from "./runner.ts";
import { readSecret } from "./secrets.ts";

export async function contextOf(
  task: DeclaredTask,
  node: NodeSpec,
  job: NodeJob,
  services: NodeServices,
): Promise<NodeContext> {
  const params = structuredClone(job.params);
  return {
    period: runPeriod(job.period, job.timeZone),
    partition: { ...job.partition },
    input: inputOf(node.after, job.results),
    params: task.params ? ((await fitted(task.params, params, "params")) as JsonObject) : params,
    event(event) {
      const all = occurrencesOf(event, job);
      const newest = all.at(-1);
      if (newest?.partition && all.at(-2)?.period === newest.period) {
        throw new Refusal("invalid", `Several partitions of the event "${event.name}" released this run.`, {
          fix: "Use occurrences(), which gives each with its partition.",
        });
      }
      if (newest) return newest.payload;
      throw new Refusal("not-found", `No occurrence of the event "${event.name}" released this run.`, {
        fix: "Put the event in the trigger's after. For runs started by hand, use occurrences(), which may be empty.",
      });
    },
    occurrences: (event) => occurrencesOf(event, job),
    upstream: <Outputs>(upstream: TaskHandle<Outputs, never>) =>
      services.upstream(referenceTo(upstream, job)) as Promise<UpstreamRun<Outputs>[]>,
    send: senderOf(job.idempotencyKey, job, services),
    db: clientOpener(job, services),
    secret: readSecret,
    log: logOf(services),
    signal: services.signal,
    ...(job.outcome && { outcome: { ...job.outcome } }),
    attempt: job.attempt,
    idempotencyKey: job.idempotencyKey,
    runId: job.runId,
  };
}

/** The context of one item or round of a loop. It has its own idempotency key. */
export function contextOfPart({ context, job, services }: NodeCall<unknown>, part: string): NodeContext {
  const idempotencyKey = `${job.idempotencyKey}:${part}`;
  return { ...context, idempotencyKey, send: senderOf(idempotencyKey, job, services) };
}

/** The project and name of a task or an event, as `services` takes them. */
export function referenceTo(handle: { project: string | null; name: string }, job: NodeJob): Reference {
  return { project: handle.project ?? job.project, name: handle.name };
}

/** Copied, so that in one process a node cannot change what another node, or its next attempt, is given. */
function inputOf(edges: EdgeSpec[], results: Map<string, NodeResult>): Record<string, unknown> {
  const entries = edges.flatMap(({ as, node, on, when }): [string, unknown][] => {
    const result = results.get(node);
    if (!result) return [];
    if (on === "always") return [[as, { status: result.status, output: result.output, error: result.error }]];
    if (result.status !== on || (when !== null && result.output !== when)) return [];
    return [[as, on === "failed" ? result.error : result.output]];
  });
  return structuredClone(Object.fromEntries(entries));
}

function occurrencesOf<Payload>(
  handle: EventHandle<Payload, never>,
  job: NodeJob,
): { period: string; partition?: PartitionValues; payload: Payload }[] {
  const { project, name } = referenceTo(handle, job);
  const schema = handle.payloadSchema;
  return job.occurrences
    .filter(({ event }) => event.project === project && event.name === name)
    .map(({ period, partition, payload }) => ({
      period,
      ...(partition && { partition }),
      payload: schema ? schema.parse(payload) : (payload as Payload),
    }));
}

/** What the sender gave, as JSON, if the event's schema accepts it. */
export async function payloadFor(event: EventHandle<unknown, never>, given: unknown): Promise<Json> {
  const payload = toJson(given ?? null, "payload");
  if (event.payloadSchema) await fitted(event.payloadSchema, payload, "payload");
  return payload;
}

function senderOf(idempotencyKey: string, job: NodeJob, services: NodeServices): NodeContext["send"] {
  const nameOf = seriesNamer();
  return async (handle, { period, partition, payload: given } = {}) => {
    const event = referenceTo(handle, job);
    const payload = await payloadFor(handle, given);
    const sent = [event.project, event.name, period ?? null, payload, ...(partition ? [partition] : [])];
    const key = fingerprintOf([idempotencyKey, nameOf(sent)]);
    await services.sendEvent(event, { period, ...(partition && { partition }), payload, key });
  };
}

function clientOpener(job: NodeJob, services: NodeServices): NodeContext["db"] {
  const clients = new Map<ClientSource, DatabaseClient>();
  return (connection) => {
    const client = clients.get(connection) ?? connection?.[OPEN_CLIENT]?.({ job, services });
    if (!client)
      throw new Refusal("invalid", "db was not given a connection.", { fix: "Use what connection() returns." });
    clients.set(connection, client);
    return client;
  };
}
