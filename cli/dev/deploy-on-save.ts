import pLimit from "p-limit";
import colors from "picocolors";
import { missingInWords } from "../../activities/nodes/missing-variables.ts";
import { ProjectProcesses } from "../../activities/processes/project-processes.ts";
import { DefinitionFaults, type Fault, messageOf } from "../../definitions/options/faults.ts";
import { type Deployed, deploy } from "../../operations/deploy/deploy.ts";
import type { Services } from "../../operations/runtime/services.ts";
import { type RunningWorker, startWorker } from "../../worker.ts";
import { type Cli, failureText } from "../cli.ts";
import { ENV_FILE, useEnvFile } from "../env-file.ts";
import { inEnvironmentWords } from "../environment.ts";
import { counted } from "../text.ts";
import { watchProject } from "./watch.ts";

export interface LiveDefinitions {
  /** What is wrong with the files as last saved. */
  faults(): Fault[];
  /** Resolves, with the cause, if the worker cannot go on. */
  failed: Promise<unknown>;
  stop(): Promise<void>;
}

/** Deploys the project and runs its code, now and after each save that has no fault. */
export async function deployOnSave(
  cli: Cli,
  services: Services,
  { project, schedules }: { project: string; schedules: boolean },
): Promise<LiveDefinitions> {
  let code: ProjectProcesses | undefined;
  let worker: RunningWorker | undefined;
  let faults: Fault[] = [];
  let fail: (cause: unknown) => void;
  const failed = new Promise((resolve) => {
    fail = resolve;
  });

  async function loadAndDeploy(): Promise<void> {
    const lastGood = code;
    try {
      useEnvFile(cli);
      // The code goes first, so that no run of the new version can meet the old code.
      code = await ProjectProcesses.open(project, services.log);
      watcher.include(code.files);
      const deployed = await deploy(services, {
        manifest: code.manifest,
        actor: "dev",
        schedules,
        changeEnvironment: true,
      });
      faults = [];
      cli.say(deployedText(deployed, inEnvironmentWords(code.manifest)));
      for (const { detail } of missingInWords(code.missing)) cli.warn(colors.yellow(detail));
      // Nodes that are under way finish in the processes of the code that they started with.
      void lastGood?.close();
      code.keepWarm();
    } catch (error) {
      if (code !== lastGood) void code?.close();
      code = lastGood;
      faults = error instanceof DefinitionFaults ? error.faults : [];
      watcher.include(faults.map(({ file }) => file));
      if (faults.length === 0) faults = [{ file: "definitions", line: 1, message: messageOf(error) }];
      cli.warn(failureText(error));
      cli.warn(lastGood ? "The last good version keeps running." : "Nothing runs until a good version is saved.");
    }
  }

  async function refresh(): Promise<void> {
    await loadAndDeploy();
    if (!code || worker) return;
    worker = await startWorker(services, { code: () => code as ProjectProcesses, resourceGroups: "all" });
    void worker.failed.then(fail);
  }

  // One refresh at a time, and one more for all the saves that come during it.
  const inTurn = pLimit(1);
  const watcher = await watchProject(project, {
    save(): void {
      if (inTurn.pendingCount === 0) inTurn(refresh).catch(fail);
    },
    error: (error) => cli.warn(`Some saves may go unseen: ${messageOf(error)}`),
  });
  watcher.include([ENV_FILE]);
  await inTurn(refresh);

  return {
    faults: () => faults,
    failed,
    async stop(): Promise<void> {
      await watcher.close();
      await inTurn(() => worker?.stop());
      await code?.close();
    },
  };
}

function deployedText({ project, tasks: { total, ...changes }, warnings }: Deployed, where: string): string {
  const details = Object.entries(changes).flatMap(([change, count]) =>
    count > 0 ? counted(count, change, change) : [],
  );
  const summary = `Deployed project "${project}"${where}: ${[counted(total, "task"), ...details].join(", ")}.`;
  return [summary, ...warnings.map(colors.yellow)].join("\n");
}
