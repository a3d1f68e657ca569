// What all commands that change something share: previews, idempotency keys, waiting, and the account of the result.
import { type Command, Option } from "commander";
import type { BodyOf } from "../../api/contract.ts";
import type { ActionName, ActionResult } from "../../operations/actions/shapes.ts";
import type { Downstream } from "../../rules/ledger/records.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Cli } from "../cli.ts";
import { resultText } from "./action-text.ts";
import type { Api } from "./api.ts";
import { awaitBackfills, awaitRuns } from "./follow.ts";

export interface Acting {
  reason?: string;
  preview?: boolean;
  confirm?: string;
  idempotencyKey?: string;
  wait?: boolean;
  downstream?: Downstream;
}

export function acting(command: Command): Command {
  return command
    .addOption(reasonOption())
    .option("--preview", "show what it would touch, and change nothing")
    .addOption(
      new Option("--confirm <fingerprint>", "act only if it still does what --preview showed").conflicts("preview"),
    )
    .option("--idempotency-key <key>", "the same command with the same key acts only once");
}

export function reasonOption(): Option {
  return new Option("--reason <text>", "why, for the audit log and `why`");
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
  { reason, preview, confirm, idempotencyKey, wait }: Acting,
): Promise<void> {
  const post = async (how: Pick<Acting, "preview" | "confirm">): Promise<ActionResult> =>
    (await api.call(`POST /v1/actions/${name}`, {
      body: Object.assign(how, body, { reason }),
      idempotencyKey,
    })) as ActionResult;
  const result = await post({ preview, confirm }).catch(async (error) => {
    const isOutdated = error instanceof Refusal && error.kind === "conflict" && error.field === "confirm";
    if (isOutdated && !cli.json) cli.say(resultText(await post({ preview: true })));
    throw error;
  });
  // With `--wait`, what counts is which periods are still blocked when their turn comes.
  if (result.refused.length > 0 || (result.blockedCount > 0 && !wait)) process.exitCode = 1;
  if (!cli.json) cli.say(resultText(result));
  if (wait && result.backfills.length > 0) {
    const ended = await awaitBackfills(cli, api, result.backfills);
    result.backfills = result.backfills.map((each) => ({ ...each, ...ended.find(({ id }) => id === each.id) }));
  } else if (wait) result.runs = await awaitRuns(cli, api, result.runs);
  const items = result.done + result.unchangedCount;
  if (wait && items > result.runs.length + result.backfills.length) {
    process.exitCode = 1;
    cli.warn("Only the first 1,000 were waited for. `tidegate runs` lists the others.");
  }
  // As in the API, the result of acting on one thing also has that thing's fields.
  const [only] = items === 1 ? [...result.backfills, ...result.occurrences, ...result.runs] : [];
  if (cli.json) cli.print({ ...only, ...result }, String);
}
