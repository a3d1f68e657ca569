import { type NodeCall, partFailed, Refusal } from "../../../extend.ts";
import { withSessions } from "../../databases/pool.ts";
import { bindingsOf } from "../sql/bindings.ts";
import { checkColumns, expectedColumns } from "./columns.ts";
import type { SyncOutput, SyncSettings } from "./declare.ts";
import { Rows, type Step } from "./declare-steps.ts";
import { connectionsOf, Ends } from "./ends.ts";
import { isFile } from "./files/declare.ts";
import { type DirtyRowsFile, openDirtyRowsFile } from "./files/dirty-rows.ts";
import type { Target } from "./items.ts";
import { refuseSharedTargets } from "./shared-targets.ts";
import { stepRunner } from "./steps.ts";
import { withTableName } from "./tables/name.ts";
import { Tally } from "./tally.ts";

export async function run(call: NodeCall<SyncSettings>): Promise<SyncOutput> {
  const { settings, context, services } = call;
  await refuseSharedTargets(call);
  const from = await withTableName(settings.from, context);
  const to = await withTableName(settings.to, context);
  const steps = stepsOf(call);
  const hasSteps = steps.length > 0;
  const bindings = await bindingsOf(settings.values, call);
  const tally = new Tally(services, settings.tolerance);
  const sync = { call, from, to, steps, bindings, tally };

  return withSessions(connectionsOf(sync), call, async (sessionFor) => {
    const ends = new Ends(sync, sessionFor);
    let dirtyRows: DirtyRowsFile | undefined;
    try {
      const opened = await ends.open();
      if (!("target" in opened)) return opened;
      const { source, target } = opened;
      checkColumns(source, steps);
      const expected = expectedColumns(source, steps);
      if (expected) await target.expect?.(expected);
      dirtyRows =
        settings.dirtyRows &&
        (await openDirtyRowsFile(settings.dirtyRows, [from, to].filter(isFile), source.namesFiles ?? false, call));
      tally.dirtyRowsFile = dirtyRows;
      const isCopied = !hasSteps && source.copy && (await target.copy?.(source.copy));
      const applySteps = stepRunner(steps, ends.spelling, target, tally);
      for await (const batch of isCopied ? [] : source.batches) {
        services.signal.throwIfAborted();
        if (batch.file !== tally.file) {
          // A target knows a row only by its line, so it must be done with one file before the next begins.
          await target.settle?.();
          tally.file = batch.file;
        }
        tally.count(batch);
        await applySteps(batch.items).catch((error) => {
          throw batch.file === undefined ? error : partFailed(`In ${batch.file}`, error);
        });
        await target.write();
        tally.checkTolerance();
        await tally.report();
      }
      await target.flush();
      tally.checkTolerance(true);
      await checkNotEmptied(to, target, tally.output);
      if (to.mode !== "replace" || to.ifEmpty !== "clear") tally.checkNotAllDirty();
      await tally.report();
      await dirtyRows?.commit();
      services.signal.throwIfAborted();
      await (ends.cursor ? ends.cursor.commit(() => target.commit()) : target.commit());
    } catch (error) {
      tally.written = 0;
      // The dirty rows may be why it failed, and trouble with their file must not hide that.
      await dirtyRows
        ?.commit()
        .catch(({ message }) => services.log("warn", `The dirty rows were not saved: ${message}`));
      await tally.report();
      throw sessionFor(0)?.explain?.(error) ?? sessionFor(1)?.explain?.(error) ?? error;
    } finally {
      await ends.close();
    }
    const { read, written, filtered, dirty } = tally.output;
    const { titles, blanks } = tally;
    if (titles + blanks > 0) services.log("info", `Passed over ${titles} title lines and ${blanks} blank lines.`);
    services.log(
      dirty ? "warn" : "info",
      `Read ${read} rows: ${written} written, ${filtered} filtered out, ${dirty} dirty.`,
    );
    return ends.cursor ? { ...tally.output, mark: ends.cursor.cursor.mark } : tally.output;
  });
}

function stepsOf({ settings, context }: NodeCall<SyncSettings>): readonly Step[] {
  const steps = settings.steps ? settings.steps(new Rows(), context)?.steps : [];
  if (Array.isArray(steps)) return steps;
  throw new Refusal("invalid", "steps did not return the rows.", { fix: "Write it as (rows) => rows.map(…)." });
}

/** An export that failed looks like a day without rows, so only the declaration can say that this is meant. */
async function checkNotEmptied(to: SyncSettings["to"], target: Target, output: SyncOutput): Promise<void> {
  const { read, written, filtered, dirty } = output;
  if (to.mode !== "replace" || to.ifEmpty === "clear" || written > 0 || !(await target.deletesRows?.())) return;
  const cause =
    read === 0
      ? "The source has no rows"
      : `Of ${read} rows read, ${filtered} were filtered out and ${dirty} are dirty`;
  throw new Refusal("invalid", `${cause}, so this replace would only delete. The target is as it was.`, {
    fix: 'Check the source. If it may really be empty, add ifEmpty: "clear" to "to".',
  });
}
