// The client side of Temporal: starting, signalling and looking at our workflows.
import {
  Client,
  Connection,
  type ConnectionLike,
  defaultGrpcRetryOptions,
  makeGrpcRetryInterceptor,
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
} from "@temporalio/client";
import type { SearchAttributePair } from "@temporalio/common";
import { Refusal } from "../rules/refusal.ts";
import type { BackfillInput, GroupInput, RunInput, WAKE } from "../workflows/inputs.ts";
import type { TemporalSettings } from "./connection.ts";
import { backfillWorkflowId, groupWorkflowId, taskQueue } from "./ids.ts";
import { asSummary, isMissingLabel, type Labels, searchAttributes } from "./labels.ts";

const CALL_TIMEOUT_MS = 15_000;
const LABELS_RETRY_MS = 30_000;
const WORKFLOW_TASK_TIMEOUT = "20s";
const SIGNAL: typeof WAKE = "wake";
/** Just behind runs of normal priority, so that a backlog of wakes does not hold up what has been released. */
const WAKING_PRIORITY = 4;
const ACTIVITY_QUEUE = 2;
/** A worker polls at least once a minute, and Temporal lists it for five. */
const POLLER_SEEN_WITHIN_MS = 90_000;

const RETRIES = {
  // The SDK's ten attempts outlast a call's deadline, and "deadline exceeded" would then hide the cause.
  interceptors: [makeGrpcRetryInterceptor(defaultGrpcRetryOptions({ maxAttempts: 4 }))],
  // gRPC's own pause between reconnections grows to two minutes, and work would wait it out after an outage.
  channelArgs: { "grpc.max_reconnect_backoff_ms": 2000 },
};

export type WorkflowState = "running" | "missing" | { closed: string };

export interface Description {
  summary: string;
  labels: Labels;
}

/** Refuses unless the installation may use the project's name in the namespace. */
export type Claim = (temporal: Temporal, project: string) => Promise<void>;

export class Temporal {
  readonly settings: TemporalSettings;
  /** Connects on first use, so that the API can accept events while Temporal is down. */
  readonly client: Client;
  readonly #connection: Connection;
  #callsUnderWay = 0;
  readonly #startedGroups = new Set<string>();
  readonly #claim: Claim | undefined;
  readonly #claims = new Map<string, Promise<void>>();
  #workerClient: Client | undefined;
  #unlabelledUntil = 0;

  /** Without `claim`, it uses projects' names without claiming them. */
  constructor(settings: TemporalSettings, claim?: Claim) {
    const { namespace, ...connection } = settings;
    this.settings = settings;
    this.#claim = claim;
    this.#connection = Connection.lazy({ ...connection, ...RETRIES });
    this.client = new Client({ namespace, connection: this.#connection });
  }

  /** A workflow that is started on a worker's own connection is handed to that worker at once. */
  startThrough(connection: ConnectionLike | undefined): void {
    this.#workerClient = connection && new Client({ namespace: this.settings.namespace, connection });
  }

  /** Bounds a call in time, so that an outage cannot pile calls up. */
  async call<Result>(use: (client: Client) => Promise<Result>, client = this.client): Promise<Result> {
    this.#callsUnderWay++;
    try {
      return await client.withDeadline(Date.now() + CALL_TIMEOUT_MS, () => use(client));
    } finally {
      // While the deadline's storage is enabled, Node.js runs a hook for every promise in the process.
      if (--this.#callsUnderWay === 0) this.#connection.callContextStorage.disable();
    }
  }

  async ensureReachable(): Promise<void> {
    const { address, namespace } = this.settings;
    try {
      await this.call((client) => client.workflowService.describeNamespace({ namespace }));
    } catch (error) {
      const { details, message } = error as Error & { details?: string };
      throw new Refusal(
        "unavailable",
        `Temporal cannot be reached at ${address}, namespace "${namespace}": ${details ?? message}`,
        {
          fix: "Check that it is running, and TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE and any key or certificate.",
        },
      );
    }
  }

  /** Refuses if the namespace is not this installation's to use for the project. Once it has passed, it costs no call. */
  async claim(project: string): Promise<void> {
    if (!this.#claim) return;
    let claim = this.#claims.get(project);
    if (!claim) {
      claim = this.#claim(this, project);
      this.#claims.set(project, claim);
      claim.catch(() => this.#claims.delete(project));
    }
    return claim;
  }

  async startRun(
    workflowId: string,
    input: RunInput,
    { summary, labels }: Description,
    details: string,
  ): Promise<void> {
    await this.claim(input.project);
    await this.#labelled(labels, this.#workerClient, (client, typedSearchAttributes) =>
      client.workflow.start("run", {
        workflowId,
        args: [input],
        taskQueue: taskQueue(input.project),
        workflowIdReusePolicy: "REJECT_DUPLICATE",
        workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
        requestEagerStart: client === this.#workerClient,
        priority: { priorityKey: input.priority },
        staticSummary: asSummary(summary),
        staticDetails: details,
        typedSearchAttributes,
      }),
    ).catch(ignoring(WorkflowExecutionAlreadyStartedError));
  }

  async wakeGroup(input: GroupInput, description: Description): Promise<void> {
    const workflowId = groupWorkflowId(input.project, input.trigger);
    // A bare signal costs the server less than one that may have to start a workflow.
    if (this.#startedGroups.has(workflowId) && (await this.wake(workflowId))) return;
    await this.#wakeOrStart("group", workflowId, input, description);
    this.#startedGroups.add(workflowId);
  }

  wakeBackfill(input: BackfillInput, description: Description): Promise<void> {
    return this.#wakeOrStart("backfill", backfillWorkflowId(input.project, input.backfill), input, description);
  }

  /** False if the workflow has closed. */
  async wake(workflowId: string, ...node: [node?: string]): Promise<boolean> {
    const sent = this.call((client) => client.workflow.getHandle(workflowId).signal(SIGNAL, ...node));
    return (await sent.then(() => true, ignoring(WorkflowNotFoundError))) ?? false;
  }

  async cancel(workflowId: string): Promise<void> {
    await this.call((client) => client.workflow.getHandle(workflowId).cancel()).catch(ignoring(WorkflowNotFoundError));
  }

  async stateOf(workflowId: string): Promise<WorkflowState> {
    const found = await this.call((client) => client.workflow.getHandle(workflowId).describe()).catch(
      ignoring(WorkflowNotFoundError),
    );
    if (!found) return "missing";
    const { name } = found.status;
    return ["COMPLETED", "FAILED", "CANCELLED", "TERMINATED", "TIMED_OUT"].includes(name)
      ? { closed: name.toLowerCase().replace("_", " ") }
      : "running";
  }

  /** How many workers have lately asked for the nodes of a resource group. */
  async workersOf(project: string, resourceGroup: string | null): Promise<number> {
    const { namespace } = this.settings;
    const { pollers } = await this.call((client) =>
      client.workflowService.describeTaskQueue({
        namespace,
        taskQueue: { name: taskQueue(project, resourceGroup) },
        taskQueueType: ACTIVITY_QUEUE,
      }),
    );
    return pollers.filter(
      ({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < POLLER_SEEN_WITHIN_MS,
    ).length;
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  async #wakeOrStart(
    type: string,
    workflowId: string,
    input: { project: string },
    { summary, labels }: Description,
  ): Promise<void> {
    await this.claim(input.project);
    await this.#labelled(labels, undefined, (client, typedSearchAttributes) =>
      client.workflow.signalWithStart(type, {
        workflowId,
        args: [input],
        signal: SIGNAL,
        priority: { priorityKey: WAKING_PRIORITY },
        taskQueue: taskQueue(input.project),
        workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
        staticSummary: asSummary(summary),
        typedSearchAttributes,
      }),
    );
  }

  /** Work goes on without search attributes where the namespace lacks them. */
  async #labelled(
    labels: Labels,
    through: Client | undefined,
    start: (client: Client, attributes: SearchAttributePair[]) => Promise<unknown>,
  ): Promise<void> {
    try {
      await this.call(
        (client) => start(client, Date.now() < this.#unlabelledUntil ? [] : searchAttributes(labels)),
        through,
      );
    } catch (error) {
      if (!isMissingLabel(error)) throw error;
      this.#unlabelledUntil = Date.now() + LABELS_RETRY_MS;
      await this.call((client) => start(client, []), through);
    }
  }
}

export function ignoring(expected: new (...details: never[]) => Error): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof expected) return undefined;
    throw error;
  };
}
