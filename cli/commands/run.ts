import { type Command, Option } from "commander";
import { Refusal } from "../../rules/refusal.ts";
import type { Cli } from "../cli.ts";
import { type Acting, act, acting, downstreamOption, waitOption } from "../client/action.ts";
import { Api } from "../client/api.ts";
import { type ParamOptions, paramOption, paramsFor, readParams } from "../client/params.ts";
import { type Selecting, selectingTasks, selectTasks, taskFilter } from "../client/selection.ts";
import { assignments, listed } from "../client/values.ts";

interface Options extends Selecting, Acting, ParamOptions {
  period: string;
  until?: string;
  aside?: boolean;
  checkInputs?: boolean;
  local?: boolean;
  approve?: string[];
  event?: Record<string, string>;
}

export function define(command: Command, cli: Cli): void {
  command
    .requiredOption("--period <key>", "the period to run")
    .addOption(waitOption())
    .addOption(paramOption())
    .addOption(downstreamOption("none"))
    .option("--check-inputs", "wait for the task's inputs, as a triggered run does")
    .option("--aside", "make a one-off run, which is not the period's state and releases nothing")
    .option("--until <node>", "run only this node and its ancestors; it does not count as the period's state")
    .addOption(
      new Option("--local", "run one task here, with no server and no record").conflicts([
        ...["preview", "downstream", "checkInputs", "aside", "idempotencyKey", "file", "task", "in"],
      ]),
    )
    .option("--approve <node>", "with --local: approve this node; any other approval is rejected", listed)
    .option("--event <name=json>", "with --local: an event's payload; repeatable", assignments);
  selectingTasks(acting(command)).action(async (names: string[], options: Options) => {
    if (options.local) return runHere(cli, names, options);
    if (options.approve)
      throw new Refusal("invalid", "--approve goes only with --local.", { fix: "Use `tidegate approve`." });
    if (options.event)
      throw new Refusal("invalid", "--event goes only with --local.", { fix: "Send it with `tidegate event send`." });
    const { period, downstream, checkInputs, until, aside } = options;
    const api = new Api(cli, options.in);
    const selection = await selectTasks(api, names, options);
    const params = await paramsFor(api, options, selection.tasks);
    await act(cli, api, "run", { ...selection, period, params, downstream, checkInputs, until, aside }, options);
  });
}

async function runHere(cli: Cli, [task, ...others]: string[], options: Options): Promise<void> {
  if (task === undefined || others.length > 0 || taskFilter(options))
    throw new Refusal("invalid", "--local runs one task.", { fix: "Give one name, and no filter." });
  const { period, partition, until, event } = options;
  const { runLocal } = await import("../run-local.ts");
  const { useEnvFile } = await import("../env-file.ts");
  useEnvFile(cli);
  const declared = options.param && (await cli.load()).manifest.tasks.find(({ name }) => name === task);
  const [params, events] = [readParams(options, declared?.params), readParams({ param: event }, null)];
  const approvals = Object.fromEntries((options.approve ?? []).map((node) => [node, true]));
  await runLocal(cli, task, { approvals, period, partition, until, params, events });
}
