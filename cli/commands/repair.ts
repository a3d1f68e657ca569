// The commands that act on runs.
import { type Command, Option } from "commander";
import type { Cli } from "../cli.ts";
import { type Acting, act, acting, downstreamOption, waitOption } from "../client/action.ts";
import { Api } from "../client/api.ts";
import { type ParamOptions, paramOption, paramsFor } from "../client/params.ts";
import { type Selecting, selectingRuns, selectPeriods, selectRuns } from "../client/selection.ts";

type Options = Selecting & Acting;

interface Retrying extends Options, ParamOptions {
  fromFailed?: boolean;
  fromNode?: string;
  checkInputs?: boolean;
  force?: boolean;
}

export function retry(command: Command, cli: Cli): void {
  command
    .addOption(waitOption())
    .addOption(new Option("--from-failed", "keep the outputs of the nodes that succeeded").conflicts("fromNode"))
    .option("--from-node <node>", "run this node and those after it; keep the others' outputs")
    .addOption(paramOption())
    .addOption(downstreamOption("waiting"))
    .option("--check-inputs", "wait for the task's inputs, as --stale does")
    .option("--force", "start a run that never started, without waiting for its inputs");
  selectingRuns(acting(command)).action(async (names: string[], options: Retrying) => {
    const { fromFailed, fromNode: node, downstream, checkInputs, force } = options;
    const api = new Api(cli, options.in);
    const selection = await selectRuns(api, names, options);
    const params = await paramsFor(api, options, selection.tasks ?? selection.filter?.task);
    const from = fromFailed ? "failed" : node === undefined ? undefined : { node };
    await act(cli, api, "retry", { ...selection, from, params, downstream, checkInputs, force }, options);
  });
}

export function terminate(command: Command, cli: Cli): void {
  selectingRuns(acting(command)).action(async (names: string[], options: Options) => {
    const api = new Api(cli, options.in);
    await act(cli, api, "terminate", await selectRuns(api, names, options), options);
  });
}

export function markSuccess(command: Command, cli: Cli): void {
  command.addOption(downstreamOption("waiting"));
  selectingRuns(acting(command)).action(async (names: string[], options: Options) => {
    const api = new Api(cli, options.in);
    const selection = await selectPeriods(api, names, options, true);
    await act(cli, api, "mark-success", { ...selection, downstream: options.downstream }, options);
  });
}

export function waive(command: Command, cli: Cli): void {
  command.requiredOption("--input <name>", "the input to do without, as `tidegate task` names it");
  selectingRuns(acting(command)).action(async (names: string[], options: Options & { input: string }) => {
    const api = new Api(cli, options.in);
    await act(cli, api, "waive", { ...(await selectPeriods(api, names, options)), input: options.input }, options);
  });
}

export function approve(command: Command, cli: Cli): void {
  decide(command, cli, "approve");
}

export function reject(command: Command, cli: Cli): void {
  decide(command, cli, "reject");
}

function decide(command: Command, cli: Cli, verb: "approve" | "reject"): void {
  command
    .option("--note <text>", "for the node's output (default: the reason)")
    .option("--node <node>", "which approval, if a run waits for several")
    .addOption(waitOption());
  selectingRuns(acting(command)).action(
    async (names: string[], options: Options & { note?: string; node?: string }) => {
      const [api, { note, node }] = [new Api(cli, options.in), options];
      await act(cli, api, verb, { ...(await selectRuns(api, names, options)), note, node }, options);
    },
  );
}
