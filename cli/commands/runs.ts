import { type Command, Option } from "commander";
import type { Cli } from "../cli.ts";
import { Api } from "../client/api.ts";
import { csvOption, type Paging, paged, printCsv, printPage } from "../client/listing.ts";
import { runFilter, type Selecting, selectingRuns, taskFilter, taskNames } from "../client/selection.ts";
import { RUN_COLUMNS } from "../client/views.ts";

interface Options extends Selecting, Paging {
  search?: string;
  order?: "asc" | "desc";
  csv?: boolean;
}

export function define(command: Command, cli: Cli): void {
  selectingRuns(paged(command))
    .option("--search <text>", "of tasks with a name like this")
    .option("--newest", "only runs that are the state of their period")
    .addOption(new Option("--order <order>", "desc is newest first (default)").choices(["asc", "desc"]))
    .addOption(csvOption())
    .action(async (names: string[], options: Options) => {
      const api = new Api(cli, options.in);
      const { search: q, newest, order } = options;
      const task = await taskNames(api, names, options);
      const query = {
        ...taskFilter(options),
        ...runFilter(options),
        task,
        partition: options.partition,
        q,
        newest,
        order,
      };
      if (options.csv) await printCsv(cli, () => api.open("GET /v1/runs.csv", { query }));
      else printPage(cli, await api.list("GET /v1/runs", { query }, options), RUN_COLUMNS);
    });
}
