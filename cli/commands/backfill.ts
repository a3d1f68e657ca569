import { type Command, Option } from "commander";
import type { BackfillView } from "../../operations/queries/shapes/runs.ts";
import { wholeNumber } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { type Acting, act, acting, downstreamOption, waitOption } from "../client/action.ts";
import { Api } from "../client/api.ts";
import { awaitBackfills } from "../client/follow.ts";
import { type Paging, paged, printPage } from "../client/listing.ts";
import { type ParamOptions, paramOption, paramsFor } from "../client/params.ts";
import { partitionOption, type Selecting, selectingTasks, selectTasks } from "../client/selection.ts";
import { listed } from "../client/values.ts";
import { BACKFILL_COLUMNS, tableOf } from "../client/views.ts";

interface Options extends Selecting, Acting, ParamOptions {
  from: string;
  through: string;
  concurrency?: number;
  order?: BackfillView["order"];
  downstreamTask?: string[];
  force?: boolean;
}

export function backfill(command: Command, cli: Cli): void {
  command
    .requiredOption("--from <key>", "the first period")
    .requiredOption("--through <key>", "the last period")
    .addOption(waitOption())
    .option(
      "--concurrency <count>",
      "how many periods of each partition run at once (default: 1)",
      wholeNumber(1, 1000),
    )
    .addOption(new Option("--order <first>", "which periods go first (default: oldest)").choices(["oldest", "newest"]))
    .option("--force", "also run the periods whose input is on record as failed")
    .addOption(paramOption())
    .addOption(downstreamOption("none"))
    .option("--downstream-task <name>", "with --downstream all: run only these again; repeatable", listed);
  selectingTasks(acting(command)).action(async (names: string[], options: Options) => {
    const { from, through, concurrency, order, force, downstream, downstreamTask: downstreamTasks } = options;
    const api = new Api(cli, options.in);
    const selection = await selectTasks(api, names, options);
    const params = await paramsFor(api, options, selection.tasks);
    const body = { ...selection, from, through, concurrency, order, force, params, downstream, downstreamTasks };
    await act(cli, api, "backfill", body, options);
  });
}

export function backfills(command: Command, cli: Cli): void {
  paged(command.command("list", { isDefault: true }).description("list backfills, newest first (the default)"))
    .option("--task <name>", "of this task")
    .addOption(partitionOption())
    .option("--status <status>", "running, finished or cancelled")
    .option("--in <project>", "in this project")
    .action(
      async ({
        task,
        partition,
        status,
        in: project,
        ...paging
      }: Paging & { in?: string } & Partial<Pick<BackfillView, "task" | "partition" | "status">>) =>
        printPage(
          cli,
          await new Api(cli, project).list("GET /v1/backfills", { query: { task, partition, status } }, paging),
          BACKFILL_COLUMNS,
        ),
    );
  command
    .command("wait <id>")
    .description("show a backfill's progress until it ends, and fail unless every period succeeds")
    .action(async (id: string) => {
      const ended = await awaitBackfills(cli, new Api(cli), [{ id }]);
      cli.print(ended[0], () => tableOf(ended, BACKFILL_COLUMNS));
    });
  acting(command.command("cancel <ids...>").description("stop backfills, and terminate their runs")).action(
    (ids: string[], options: Acting) => act(cli, new Api(cli), "cancel-backfill", { backfills: ids }, options),
  );
}
