// The commands for dimensions, their members, and a task's grid.
import { type Command, Option } from "commander";
import type { MembersRequest, MemberView } from "../../operations/queries/shapes/partitions.ts";
import { type PartitionValues, partitionInWords } from "../../rules/partitions/partition.ts";
import { spansInWords } from "../../rules/partitions/spans.ts";
import { Refusal } from "../../rules/refusal.ts";
import { wholeNumber } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { reasonOption } from "../client/action.ts";
import { Api } from "../client/api.ts";
import { type Paging, paged, printPage } from "../client/listing.ts";
import { partitionOption } from "../client/selection.ts";
import { repeated } from "../client/values.ts";
import { brief, type Columns, painted, tableOf } from "../client/views.ts";
import { plain } from "../text.ts";

interface MemberOptions extends Paging {
  add?: string[];
  retire?: string[];
  from?: string;
  through?: string;
  search?: string;
  reason?: string;
}

const MEMBER_COLUMNS: Columns<MemberView> = {
  Member: ({ value }) => plain(value),
  Counts: ({ spans }) => spansInWords(spans),
  Today: ({ counts }) => (counts ? "yes" : "no"),
};

export function dimensions(command: Command, cli: Cli): void {
  paged(command)
    .option("--in <project>", "in this project")
    .action(async (options: Paging & { in?: string }) =>
      printPage(cli, await new Api(cli, options.in).list("GET /v1/dimensions", {}, options), {
        Dimension: ({ name }) => name,
        From: ({ source }) => source,
        Members: ({ members }) => members,
        Tasks: ({ tasks }) => brief(tasks.join(", ")),
        Description: ({ description }) => brief(description),
      }),
    );
}

export function members(command: Command, cli: Cli): void {
  paged(command.argument("<dimension>", "its name; another project's is PROJECT/NAME"))
    .option("--search <text>", "list only those that hold this text")
    .option("--add <value>", "add this member, or change its dates; repeatable", repeated)
    .addOption(
      new Option("--retire <value>", "make it count only up to --through; repeatable")
        .argParser(repeated)
        .conflicts(["add", "from"]),
    )
    .option("--from <date>", 'with --add: its first date, or "always" (default: today)')
    .option("--through <date>", "its last date")
    .addOption(reasonOption())
    .action(async (of: string, options: MemberOptions) => {
      const api = new Api(cli);
      const body = changesOf(options);
      if (!body) {
        const page = await api.list("GET /v1/dimensions/{name}/members", { of, query: { q: options.search } }, options);
        return printPage(cli, page, MEMBER_COLUMNS);
      }
      const result = await api.call("POST /v1/dimensions/{name}/members", {
        of,
        body: { ...body, reason: options.reason },
      });
      cli.print(result, () =>
        result.changed.length > 0 ? tableOf(result.changed, MEMBER_COLUMNS) : "There is nothing to do.",
      );
    });
}

function changesOf({ add, retire, from, through }: MemberOptions): MembersRequest | undefined {
  if (retire && through === undefined)
    throw new Refusal("invalid", "--retire needs the member's last date.", { fix: "Add --through DATE." });
  const values = add ?? retire;
  if (values) return { members: values.map((value) => ({ value, from: from === "always" ? null : from, through })) };
  if ((from ?? through) === undefined) return undefined;
  throw new Refusal("invalid", "--from and --through go with --add or --retire.", { fix: "Name the member." });
}

export function grid(command: Command, cli: Cli): void {
  type Options = Paging & {
    partition?: PartitionValues;
    search?: string;
    unfinished?: boolean;
    through?: string;
    periods: number;
  };
  paged(command.argument("<task>"))
    .addOption(partitionOption())
    .option("--search <text>", "only partitions with a member that holds this text")
    .option("--unfinished", "only partitions with one of these periods not succeeded, or stale")
    .option("--through <key>", "the last period (default: the current one)")
    .option("--periods <count>", "how many periods", wholeNumber(1, 100), 7)
    .action(async (of: string, { partition, search: q, unfinished, through, periods, ...paging }: Options) => {
      const query = { partition, q, unfinished, through, periods };
      const page = await new Api(cli).list("GET /v1/tasks/{name}/grid", { of, query }, paging);
      const columns: Columns<(typeof page.items)[number]> = {
        Partition: (row) => plain(partitionInWords(row.partition)) + (row.paused ? " (paused)" : ""),
      };
      for (const [index, key] of page.periods.entries()) columns[key] = ({ cells }) => painted(cells[index]?.state);
      printPage(cli, page, columns);
    });
}
