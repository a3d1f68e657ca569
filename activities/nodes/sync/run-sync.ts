import { resolve } from "node:path";
import { type Computed, compute } from "../../../definitions/kinds/computed.ts";
import type { SyncOutput, SyncSettings } from "../../../definitions/kinds/sync.ts";
import { Rows, type Step } from "../../../definitions/kinds/sync-steps.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { withSessions } from "../connections/pool.ts";
import type { NodeCall } from "../runner.ts";
import { bindingsOf } from "../sql/bindings.ts";
import { openCsv } from "./csv-source.ts";
import { openDatabase, readWhole } from "./database-source.ts";
import type { Source, Target } from "./items.ts";
import { openJsonLines } from "./json-lines-source.ts";
import { Spelling } from "./spelling.ts";
import { columnsAfter, columnsNamed, stepRunner } from "./steps.ts";
import { openTable } from "./table-target.ts";
import { Tally } from "./tally.ts";

export async function runSync(call: NodeCall<SyncSettings>): Promise<SyncOutput> {
  const { settings, context, job, services } = call;
  const { from, to } = settings;
  const steps = stepsOf(call);
  const hasSteps = steps.length > 0;
  const bindings = await bindingsOf(settings.values, call);
  const tally = new Tally(services, settings.tolerance);
  const pathOf = async (path: Computed<string>): Promise<string> =>
    resolve(call.directory, await compute(path, context));
  const connections = [from, to].map((end) => ("connection" in end ? end.connection : undefined));

  return withSessions(connections, services, async (sessionFor) => {
    let source: Source | undefined;
    let target: Target | undefined;
    const spelling = new Spelling(job.timeZone, "connection" in from ? {} : from, () => source?.csv);

    async function openSource(): Promise<Source> {
      if ("csv" in from) return openCsv(await pathOf(from.csv), from, columnsNamed(steps), services.log);
      if ("jsonLines" in from)
        return openJsonLines(await pathOf(from.jsonLines), from.encoding, hasSteps ? "value" : "spelling");
      const opened = await openDatabase(sessionFor(0), from, { bindings, timeZone: job.timeZone, hasSteps });
      return sessionFor(0) === sessionFor(1) ? readWhole(opened) : opened;
    }

    async function openTarget(): Promise<Target | SyncOutput> {
      const load = { job, services, tally, bindings, spelling, textIsJsonString: "jsonLines" in from };
      if ("table" in to) return openTable(sessionFor(1), to, load);
      const { openFile } = await import("./file-target.ts");
      const names = (): string[] | undefined => columnsAfter(steps, source?.names);
      return openFile(await pathOf("csv" in to ? to.csv : to.jsonLines), to, { ...load, names });
    }

    try {
      // The target comes first, since an append that is already done must not need its source.
      if (connections[0] && sessionFor(0) === sessionFor(1)) source = await openSource();
      const opened = await openTarget();
      if (!("commit" in opened)) return opened;
      target = opened;
      source ??= await openSource();
      checkColumns(source, steps);
      const isCopied = !hasSteps && source.copy && (await target.copy?.(source.copy));
      const applySteps = stepRunner(steps, spelling, target, tally);
      for await (const { items, bytes } of isCopied ? [] : source.batches) {
        services.signal.throwIfAborted();
        tally.read += items.length;
        tally.bytes += bytes;
        await applySteps(items);
        await target.write();
        tally.checkTolerance();
        await tally.report();
      }
      await target.flush();
      tally.checkTolerance(true);
      await tally.report();
      services.signal.throwIfAborted();
      await target.commit();
    } catch (error) {
      tally.written = 0;
      await tally.report();
      throw error;
    } finally {
      source?.close?.();
      await target?.close?.();
    }
    const { read, written, filtered, dirty } = tally.output;
    services.log(
      dirty ? "warn" : "info",
      `Read ${read} rows: ${written} written, ${filtered} filtered out, ${dirty} dirty.`,
    );
    return tally.output;
  });
}

function stepsOf({ settings, context }: NodeCall<SyncSettings>): readonly Step[] {
  const steps = settings.steps ? settings.steps(new Rows(), context)?.steps : [];
  if (Array.isArray(steps)) return steps;
  throw new Refusal("invalid", "steps did not return the rows.", { fix: "Write it as (rows) => rows.map(…)." });
}

/** A missing column would make every row dirty, and hide the cause. */
function checkColumns({ names }: Source, steps: readonly Step[]): void {
  const missing = columnsNamed(steps).filter(({ name, isOptional }) => names && !isOptional && !names.includes(name));
  if (missing.length > 0) {
    throw new Refusal("invalid", `The source has no column "${missing.map(({ name }) => name).join('" or "')}".`, {
      fix: `It has: ${names?.join(", ")}. Correct the source, or add a rename step.`,
    });
  }
  columnsAfter(steps, names);
}
