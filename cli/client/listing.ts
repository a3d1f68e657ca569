import { type Command, Option } from "commander";
import { Refusal } from "../../rules/refusal.ts";
import { wholeNumber } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { type Columns, tableOf } from "./views.ts";

const MAX_LISTED = 1_000_000;

export interface Paging {
  limit: number;
  cursor?: string;
}

export function paged(command: Command, limit = 100): Command {
  return command
    .option("--limit <count>", "the most to list", wholeNumber(1, MAX_LISTED), limit)
    .option("--cursor <cursor>", "go on from where an earlier list stopped");
}

export function printPage<Item extends object>(
  cli: Cli,
  page: { items: Item[]; next: string | null },
  columns: Columns<Item>,
): void {
  cli.print(page, () => (page.items.length > 0 ? tableOf(page.items, columns) : "Nothing was found."));
  if (page.next !== null && !cli.json) cli.warn(`There are more: raise --limit, or add --cursor=${page.next}`);
}

export function csvOption(): Option {
  return new Option("--csv", "print all that is found as CSV, safe to open in a spreadsheet").conflicts([
    "limit",
    "cursor",
  ]);
}

export async function printCsv(cli: Cli, ask: () => Promise<Response>): Promise<void> {
  if (cli.json) throw new Refusal("invalid", "--csv cannot go with --json.", { fix: "Keep one." });
  const bytes = Buffer.from(await (await ask()).arrayBuffer());
  // A file gets the bytes as they are, and a terminal only what is safe to show.
  if (process.stdout.isTTY) cli.say(bytes.toString().trim().replaceAll("\r\n", "\n"));
  else process.stdout.write(bytes);
}
