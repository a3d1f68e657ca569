// The commands that pause things and change tasks' settings.
import { Argument, type Command, Option } from "commander";
import { Refusal } from "../../rules/refusal.ts";
import type { Cli } from "../cli.ts";
import { type Acting, act, acting } from "../client/action.ts";
import { Api } from "../client/api.ts";
import {
  namesRuns,
  type Selecting,
  selectingRuns,
  selectingTasks,
  selectPeriods,
  selectTasks,
} from "../client/selection.ts";

type Options = Selecting & Acting;

const SETTINGS = { mode: "mode", priority: "priority", owner: "owner", "resource-group": "resourceGroup" };
type Setting = keyof typeof SETTINGS;

export function pause(command: Command, cli: Cli): void {
  selectingRuns(acting(command)).action(async (names: string[], options: Options) => {
    const api = new Api(cli, options.in);
    if (namesRuns(names, options)) await act(cli, api, "pause-run", await selectPeriods(api, names, options), options);
    else await act(cli, api, "pause", await selectTasks(api, names, options), options);
  });
}

export function resume(command: Command, cli: Cli): void {
  const help = "which of a task's paused runs go on; latest skips the others (default: none)";
  command.addOption(new Option("--held <which>", help).choices(["none", "latest", "all"]));
  selectingRuns(acting(command)).action(
    async (names: string[], options: Options & { held?: "none" | "latest" | "all" }) => {
      const [api, { held }] = [new Api(cli, options.in), options];
      if (!namesRuns(names, options))
        return act(cli, api, "resume", { ...(await selectTasks(api, names, options)), held }, options);
      if (held)
        throw new Refusal("invalid", "--held is for resuming a task.", { fix: "Leave it out, or name no runs." });
      await act(cli, api, "resume-run", await selectPeriods(api, names, options), options);
    },
  );
}

export function set(command: Command, cli: Cli): void {
  command.addArgument(new Argument("<setting>").choices(Object.keys(SETTINGS))).argument("<value>");
  selectingTasks(acting(command)).action((setting: Setting, value: string, names: string[], options: Options) =>
    override(cli, { [SETTINGS[setting]]: value }, names, options),
  );
}

export function clear(command: Command, cli: Cli): void {
  command.addArgument(new Argument("<setting>").choices([...Object.keys(SETTINGS), "all"]));
  selectingTasks(acting(command)).action((setting: Setting | "all", names: string[], options: Options) => {
    const fields = setting === "all" ? Object.values(SETTINGS) : [SETTINGS[setting]];
    return override(cli, Object.fromEntries(fields.map((field) => [field, null])), names, options);
  });
}

async function override(cli: Cli, change: object, names: string[], options: Options): Promise<void> {
  const api = new Api(cli, options.in);
  await act(cli, api, "override", { ...(await selectTasks(api, names, options)), ...change }, options);
}
