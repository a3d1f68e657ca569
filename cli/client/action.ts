// What all commands that change something share: previews, idempotency keys, waiting, and the account of the result.
import { type Command, Option } from "commander";
import colors from "picocolors";
import type { BodyOf } from "../../api/contract.ts";
import type { ActionName, ActionResult } from "../../operations/actions/shapes.ts";
import type { Downstream } from "../../rules/ledger/records.ts";
import type { Cli } from "../cli.ts";
import { counted, plain } from "../text.ts";
import type { Api } from "./api.ts";
import { awaitBackfills, awaitRuns } from "./follow.ts";
import { BACKFILL_COLUMNS, brief, flaggedStatus, OCCURRENCE_COLUMNS, section } from "./views.ts";

/** These change a task without changing its settings. */
const PERIOD_CHANGES: Partial<Record<ActionName, string>> = {
  "pause-run": "the chosen periods are paused",
  "resume-run": "the chosen periods are resumed",
};

export interface Acting {
  preview?: boolean;
  idempotencyKey?: string;
  wait?: boolean;
  downstream?: Downstream;
}

export function acting(command: Command): Command {
  return command
    .option("--preview", "show what it would touch, and change nothing")
    .option("--idempotency-key <key>", "the same command with the same key acts only once");
}

export function waitOption(): Option {
  return new Option("--wait", "follow it to its end, and fail unless it succeeds").conflicts("preview");
}

export function downstreamOption(byDefault: Downstream): Option {
  const help = `whom its end wakes: no one, those still waiting, or all, to run again (default: ${byDefault})`;
  return new Option("--downstream <which>", help).choices(["none", "waiting", "all"] satisfies Downstream[]);
}

export async function act<Name extends ActionName>(
  cli: Cli,
  api: Api,
  name: Name,
  body: BodyOf<`POST /v1/actions/${Name}`>,
  { preview, idempotencyKey, wait }: Acting,
): Promise<void> {
  const result = (await api.call(`POST /v1/actions/${name}`, {
    body: Object.assign({ preview }, body),
    idempotencyKey,
  })) as ActionResult;
  if (result.refused.length > 0) process.exitCode = 1;
  if (!cli.json) cli.say(resultText(name, result));
  if (wait && result.backfills.length > 0) result.backfills = await awaitBackfills(cli, api, result.backfills);
  else if (wait) result.runs = await awaitRuns(cli, api, result.runs);
  if (wait && result.done > result.runs.length + result.backfills.length) {
    process.exitCode = 1;
    cli.warn("Only the first 1,000 were waited for. `tidegate runs` lists the others.");
  }
  // As in the API, the result of acting on one thing also has that thing's fields.
  const [only] = result.done === 1 ? [...result.backfills, ...result.occurrences, ...result.runs] : [];
  if (cli.json) cli.print({ ...only, ...result }, String);
}

function resultText(
  action: ActionName,
  { preview, done, runs, touched, backfills, occurrences, refused, waiting }: ActionResult,
): string {
  const titled = (noun: string, listed: number, count: number): string =>
    counted(count, noun) + (count > listed ? `, the first ${listed} shown` : "");
  const items = counted(done, "item");
  // A run that is told to stop, say, is acted on and keeps its status for now.
  const changed = new Set(touched.runs.map(({ id }) => id));
  const others = touched.runCount > changed.size ? [] : runs.filter(({ id }) => !changed.has(id));
  const shown = [...touched.runs, ...others.map((run) => ({ ...run, was: run.status }))];
  return [
    done === 0 ? "Nothing matched." : preview ? `Preview of ${items}. Nothing was changed.` : `Done: ${items}.`,
    ...section(titled("task", touched.tasks.length, touched.taskCount), touched.tasks, {
      Task: ({ name }) => name,
      Change: ({ before, after }) =>
        (Object.keys(after) as (keyof typeof after)[])
          .filter((setting) => before[setting] !== after[setting])
          .map((setting) => plain(`${setting}: ${before[setting] ?? "none"} → ${after[setting] ?? "none"}`))
          .join(", ") ||
        (PERIOD_CHANGES[action] ?? "no setting"),
    }),
    ...section(counted(backfills.length, "backfill"), backfills, BACKFILL_COLUMNS),
    ...section(counted(occurrences.length, "occurrence"), occurrences, OCCURRENCE_COLUMNS),
    ...section(titled("run", shown.length, touched.runCount + others.length), shown, {
      Run: ({ id }) => id,
      Task: ({ task }) => task,
      Period: ({ period }) => period,
      Status: (run) => (run.was === run.status ? "" : `${run.was ?? "new"} → `) + flaggedStatus(run),
      Reason: ({ reason }) => brief(reason),
    }),
    ...section("These need it, and are not woken without --downstream waiting", waiting, {
      Task: ({ task }) => task,
      Period: ({ period }) => period,
      Status: ({ status }) => status ?? "no run",
    }),
    ...refused.map(
      ({ subject, detail, fix }) => `${colors.red("refused:")} ${plain(`${subject}: ${detail} ${fix ?? ""}`)}`,
    ),
  ].join("\n");
}
