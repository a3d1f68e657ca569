import { Argument, type Command, Option } from "commander";
import type { Json } from "../../rules/manifest.ts";
import type { PartitionValues } from "../../rules/partitions/partition.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Cli } from "../cli.ts";
import { type Acting, act, acting } from "../client/action.ts";
import { Api } from "../client/api.ts";
import { partitionOption } from "../client/selection.ts";
import { json, listed } from "../client/values.ts";

const SETTINGS = { "valid-for": "validFor", description: "description" } as const;
type Setting = keyof typeof SETTINGS;

interface Sending extends Acting {
  period?: string[];
  from?: string;
  through?: string;
  partition?: PartitionValues;
  payload?: Json;
}

export function define(command: Command, cli: Cli): void {
  acting(command.command("send").description("send events, for one period or many: all or none"))
    .argument("<events...>", "names; another project's is PROJECT/NAME")
    .addOption(
      new Option("--period <key>", "the period; repeatable. A queue event has none")
        .argParser(listed)
        .conflicts(["from", "through"]),
    )
    .option("--from <key>", "the first of a range of periods")
    .option("--through <key>", "the last of them")
    .addOption(partitionOption())
    .option("--payload <json>", "the payload", json)
    .action((names: string[], options: Sending) => {
      const { period: periods = [undefined], from, through, partition, payload } = options;
      const events = names.flatMap((event) =>
        periods.map((period) => ({ event, period, from, through, partition, payload })),
      );
      return act(cli, new Api(cli), "send", { events }, options).catch((error) => {
        if (!(error instanceof Refusal && payload === undefined && error.field?.includes("payload"))) throw error;
        const fix = `Add --payload JSON. \`tidegate events ${names[0]}\` shows its schema.`;
        throw new Refusal(error.kind, error.message, { field: error.field, fix });
      });
    });

  acting(command.command("revoke").description("make occurrences stop counting"))
    .argument("<occurrences...>", "ids from `tidegate occurrences`, or events' names with --period")
    .option("--period <key>", "revoke the events' live occurrences for this period")
    .addOption(partitionOption())
    .action(async (names: string[], options: Acting & { period?: string; partition?: PartitionValues }) => {
      const api = new Api(cli);
      const occurrences =
        options.period === undefined ? names : await liveOccurrences(api, names, options.period, options.partition);
      await act(cli, api, "revoke", { occurrences }, options);
    });

  const overriding = (name: string, description: string): Command =>
    acting(command.command(name).description(description)).addArgument(
      new Argument("<setting>").choices(Object.keys(SETTINGS)),
    );
  const override = (setting: Setting, value: string | null, events: string[], options: Acting): Promise<void> =>
    act(cli, new Api(cli), "override-event", { events, [SETTINGS[setting]]: value }, options);
  overriding("set", "override events' validity or description")
    .argument("<value>", 'for valid-for, a duration or "forever"')
    .argument("<events...>")
    .action(override);
  overriding("clear", "go back to the declared validity or description")
    .argument("<events...>")
    .action((setting: Setting, events: string[], options: Acting) => override(setting, null, events, options));
}

async function liveOccurrences(
  api: Api,
  events: string[],
  period: string,
  partition: PartitionValues | undefined,
): Promise<string[]> {
  const ids: string[] = [];
  for (const event of events) {
    const { items } = await api.list("GET /v1/events/{name}/occurrences", { of: event, query: { period, partition } });
    const live = items.filter(({ state }) => state === "live");
    if (live.length === 0) {
      throw new Refusal("not-found", `${event} has no live occurrence for ${period}.`, {
        fix: `\`tidegate occurrences ${event}\` lists them.`,
      });
    }
    ids.push(...live.map(({ id }) => id));
  }
  return ids;
}
