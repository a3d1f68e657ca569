import { setTimeout } from "node:timers/promises";
import {
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
  type WorkerOptions,
} from "@temporalio/worker";
import { bookkeeping } from "./activities/bookkeeping.ts";
import { HEARTBEAT_MS, nodeActivity } from "./activities/node.ts";
import type { ProjectCode } from "./activities/nodes/project-code.ts";
import { SlotWatch } from "./activities/slot-watch.ts";
import { retentionSettings } from "./operations/maintenance/retention.ts";
import { startSweep } from "./operations/maintenance/sweep.ts";
import { causeOf, type Log } from "./operations/runtime/log.ts";
import type { Services } from "./operations/runtime/services.ts";
import type { Manifest } from "./rules/manifest.ts";
import { overriddenResourceGroups } from "./store/resource-groups.ts";
import { taskQueue } from "./temporal/ids.ts";
import { workflowBundle } from "./temporal/workflow-bundle.ts";

const FOLLOW_MS = 1000;

export interface WorkerSettings {
  /** The project's code. It is asked for at each node, so `dev` can swap it. */
  code(): ProjectCode;
  /** `null` is the project's own queue: its workflows, the sweep, and nodes with no resource group. */
  resourceGroups?: (string | null)[] | "all" | undefined;
  /** How many nodes run at once, in each resource group. */
  concurrency?: number | undefined;
  /** How long `stop` lets nodes finish before it stops them, for another worker to run again. */
  drainMs?: number | undefined;
}

export interface RunningWorker {
  /** Resolves, with the cause, if it stops by itself. */
  failed: Promise<unknown>;
  stop(): Promise<void>;
}

export async function startWorker(services: Services, settings: WorkerSettings): Promise<RunningWorker> {
  const { code, resourceGroups = [null], concurrency = 100, drainMs = 0 } = settings;
  const { namespace, ...address } = services.temporal.settings;
  const keep = retentionSettings(process.env);
  installRuntime(services.log);
  await services.temporal.ensureReachable();
  await services.temporal.claim(code().manifest.project);
  const [connection, bundle] = await Promise.all([NativeConnection.connect(address), workflowBundle()]);
  const shared = {
    connection,
    namespace,
    maxConcurrentActivityTaskExecutions: concurrency,
    maxHeartbeatThrottleInterval: HEARTBEAT_MS,
    shutdownGraceTime: drainMs,
    stickyQueueScheduleToStartTimeout: "5s",
  } satisfies Partial<WorkerOptions>;

  const stopping = new AbortController();
  const serving = new Map<string, () => Promise<void>>();
  let fail: (cause: unknown) => void = () => {};
  const failed = new Promise((resolve) => {
    fail = resolve;
  });

  const serve = async (project: string, group: string | null): Promise<void> => {
    const queue = taskQueue(project, group);
    if (serving.has(queue)) return;
    const slots = new SlotWatch(concurrency);
    const worker = await Worker.create({
      ...shared,
      activities: { ...bookkeeping(services), node: slots.counting(nodeActivity(services, code)) },
      taskQueue: queue,
      ...(group === null && { workflowBundle: bundle }),
    });
    const running = worker.run().catch(fail);
    const reporting = slots.report(services, { project, resourceGroup: group }, stopping.signal);
    const sweep =
      group === null
        ? startSweep(services, project, keep, (channel, message) => code().deliver(channel, message))
        : undefined;
    if (group === null) services.temporal.startThrough(connection);
    serving.set(queue, async () => {
      if (worker.getState() === "RUNNING") worker.shutdown();
      await Promise.all([running, reporting, sweep?.stop()]);
    });
  };
  const serveWanted = async (): Promise<void> => {
    const { manifest } = code();
    const groups =
      resourceGroups === "all"
        ? [null, ...declaredGroups(manifest), ...(await overriddenResourceGroups(services.store.sql))]
        : resourceGroups;
    for (const group of groups) await serve(manifest.project, group);
  };

  const follow = async (): Promise<void> => {
    while (await setTimeout(FOLLOW_MS, true, { signal: stopping.signal }).catch(() => false)) {
      await serveWanted().catch((error) =>
        services.log("warn", "A resource group could not be served.", { error: causeOf(error) }),
      );
    }
  };
  await serveWanted();
  const following = resourceGroups === "all" ? follow() : undefined;

  return {
    failed: Promise.race([failed, services.store.outdated]),
    async stop() {
      stopping.abort();
      await following;
      services.temporal.startThrough(undefined);
      await Promise.all([...serving.values()].map((stop) => stop()));
      await connection.close();
    },
  };
}

const groupsByManifest = new WeakMap<Manifest, Set<string>>();

function declaredGroups(manifest: Manifest): Set<string> {
  const groups =
    groupsByManifest.get(manifest) ??
    new Set(manifest.tasks.flatMap((task) => [task, ...task.nodes].flatMap((each) => each.resourceGroup ?? [])));
  groupsByManifest.set(manifest, groups);
  return groups;
}

let installed = false;

/** The SDK has one runtime for each process. Left alone, it would take over the signals and print every retry. */
function installRuntime(log: Log): void {
  if (installed) return;
  installed = true;
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger("WARN", ({ level, message, meta }) => {
      // A workflow fails only when its run does. That is the user's news, and is in the run's record.
      if (message === "Workflow failed") return;
      log(level === "ERROR" ? "error" : "warn", message, {
        workflow: meta?.workflowId,
        error: meta?.error && causeOf(meta.error),
      });
    }),
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: "ERROR", other: "ERROR" }), forward: {} },
    },
  });
  // A promise that a library forgot must not stop every node of the worker.
  process.on("unhandledRejection", (error) =>
    log("error", "A promise was rejected, and nothing awaited it.", { error: causeOf(error) }),
  );
}
