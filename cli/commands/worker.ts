import { type Command, InvalidArgumentError, Option } from "commander";
import { missingInWords } from "../../activities/nodes/missing-variables.ts";
import { ProjectProcesses } from "../../activities/processes/project-processes.ts";
import { disagreementOf } from "../../definitions/diff/disagreement.ts";
import { causeOf, logToStderr } from "../../operations/runtime/log.ts";
import { manifestOf } from "../../rules/deploy/deployment.ts";
import { readDuration } from "../../rules/manifest/duration.ts";
import { wholeNumber } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { listed } from "../client/values.ts";
import { requireNamedEnvironment } from "../environment.ts";
import { servicesFromEnvironment, untilSignalled } from "../production.ts";

const DRAIN_MS = 600_000;
const MAX_DRAIN_MS = 7 * 86_400_000;

interface Options {
  resourceGroup?: string[];
  concurrency: number;
  drain: number;
}

export function define(command: Command, cli: Cli): void {
  command
    .option("--resource-group <name>", "run this group's nodes, and no others; repeatable", listed)
    .option("--concurrency <count>", "how many nodes run at once, in each group", wholeNumber(1, 10_000), 100)
    .addOption(
      new Option("--drain <duration>", "how long nodes may go on after SIGTERM")
        .argParser(drain)
        .default(DRAIN_MS, "10m"),
    )
    .action(async ({ resourceGroup: resourceGroups, concurrency, drain: drainMs }: Options) => {
      const [code, { startWorker }] = await Promise.all([
        ProjectProcesses.open(cli.project, logToStderr),
        import("../../worker.ts"),
      ]);
      requireNamedEnvironment(code.manifest);
      for (const { detail, fix } of missingInWords(code.missing, resourceGroups ?? [null])) {
        logToStderr("warn", detail, { fix });
      }
      const services = await servicesFromEnvironment("server", code.manifest.project);
      const { log } = services;
      const deployed = (await services.store.catalog()).projects.get(code.manifest.project)?.deployment;
      const disagreement = disagreementOf(deployed && manifestOf(deployed), code);
      if (disagreement) log("warn", disagreement.detail, { fix: disagreement.fix });
      const signalled = untilSignalled();
      code.keepWarm();
      const worker = await startWorker(services, { code: () => code, resourceGroups, concurrency, drainMs });
      // A stray error of a library should not stop every node of the worker.
      process.on("uncaughtException", (error) => log("error", "Nothing caught an error.", { error: causeOf(error) }));
      log("info", "The worker is running.", {
        project: code.manifest.project,
        environment: code.manifest.environment?.name,
        resourceGroups: resourceGroups?.join(),
      });

      const failure = await Promise.race([worker.failed, signalled]);
      if (failure) throw failure;
      log("info", "Draining. A second signal stops at once.", { drainMs });
      await worker.stop();
      await Promise.all([code.close(), services.close()]);
      log("info", "The worker has stopped.");
    });
}

function drain(text: string): number {
  const ms = readDuration(text);
  if (ms !== undefined && ms <= MAX_DRAIN_MS) return ms;
  throw new InvalidArgumentError('Give a duration of at most 7d, such as "90s" or "10m".');
}
