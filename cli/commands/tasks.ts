import { type Command, Option } from "commander";
import type { TaskSearch, TaskView } from "../../operations/queries/shapes/tasks.ts";
import type { Cli } from "../cli.ts";
import { Api } from "../client/api.ts";
import { csvOption, type Paging, paged, printCsv, printPage } from "../client/listing.ts";
import { type Selecting, selectingTasks, taskFilter, taskNames } from "../client/selection.ts";
import { type Columns, flaggedStatus, painted } from "../client/views.ts";
import { plain } from "../text.ts";

interface Options extends Selecting, Paging, Pick<TaskSearch, "sort" | "order"> {
  search?: string;
  csv?: boolean;
  template?: boolean;
}

const COLUMNS: Columns<TaskView> = {
  Task: ({ name }) => name,
  Frequency: ({ frequency }) => frequency,
  Mode: ({ mode }) => painted(mode),
  Priority: ({ priority }) => priority,
  Owner: ({ owner }) => owner && plain(owner),
  Plans: ({ plans }) => plans.join(", ") || null,
  "Last run": ({ lastRun }) => lastRun && `${lastRun.period} ${flaggedStatus(lastRun)}`,
};

export function define(command: Command, cli: Cli): void {
  selectingTasks(paged(command))
    .option("--search <text>", "with a name like this; a slip or two is forgiven")
    .option("--sort <field>", "name, project, folder, owner, mode, priority, frequency, resourceGroup or updatedAt")
    .addOption(new Option("--order <order>", "of the sort").choices(["asc", "desc"]).default("asc"))
    .addOption(csvOption())
    .option("--template", "print a CSV file to fill in for --file")
    .action(async (typed: string[], options: Options) => {
      const api = new Api(cli, options.in);
      if (options.template) return printCsv(cli, () => api.open("GET /v1/task-names/template.csv"));
      const { search: q, sort, order } = options;
      const body = { ...taskFilter(options), names: await taskNames(api, typed, options), q, sort, order };
      const page = await api.list("POST /v1/task-search", { body }, options.csv ? { limit: 1 } : options);
      if (options.csv) await printCsv(cli, () => api.open("POST /v1/task-search.csv", { body }));
      else printPage(cli, page, COLUMNS);
      if (page.notFound.length > 0) cli.warn(`Not found: ${plain(page.notFound.join(", "))}`);
    });
}
