import { type NodeCall, partFailed, Refusal } from "../../../extend.ts";
import { withSessions } from "../../databases/pool.ts";
import { bindingsOf } from "../sql/bindings.ts";
import { checkColumns, columnsWritten, expectedColumns, sourceColumns } from "./columns.ts";
import type { SyncOutput, SyncSettings } from "./declare.ts";
import { Rows, type Step } from "./declare-steps.ts";
import { isFile } from "./files/declare.ts";
import { type DirtyRowsFile, openDirtyRowsFile } from "./files/dirty-rows.ts";
import { openSourceFile } from "./files/source.ts";
import { openFile } from "./files/target.ts";
import type { Source, Target } from "./items.ts";
import { Spelling } from "./spelling.ts";
import { columnsNamed, stepRunner } from "./steps.ts";
import { openDatabase, readWhole } from "./tables/source.ts";
import { openTable } from "./tables/target.ts";
import { Tally } from "./tally.ts";

export async function run(call: NodeCall<SyncSettings>): Promise<SyncOutput> {
  const { settings, job, services } = call;
  const { from, to } = settings;
  const steps = stepsOf(call);
  const hasSteps = steps.length > 0;
  const bindings = await bindingsOf(settings.values, call);
  const tally = new Tally(services, settings.tolerance);
  const connections = [from, to].map((end) => ("connection" in end ? end.connection : undefined));

  return withSessions(connections, call, async (sessionFor) => {
    let source: Source | undefined;
    let target: Target | undefined;
    let dirtyRows: DirtyRowsFile | undefined;
    const spelling = new Spelling(job.timeZone, isFile(from) ? from : {}, () => source?.sample);

    async function openSource(): Promise<Source> {
      if (isFile(from)) {
        const written = [to, settings.dirtyRows].flatMap((end) => (end && isFile(end) ? [end] : []));
        return openSourceFile(from, steps, { targetColumns: target?.names, written }, call);
      }
      const opened = await openDatabase(sessionFor(0), from, { bindings, timeZone: job.timeZone, hasSteps });
      return sessionFor(0) === sessionFor(1) ? readWhole(opened) : opened;
    }

    async function openTarget(): Promise<Target | SyncOutput> {
      if (isFile(to)) {
        const takesAnyColumns = isFile(from) && columnsNamed(steps).every(({ isOptional }) => isOptional);
        return openFile(to, { ...call, tally, takesAnyColumns, columns: () => columnsWritten(source, steps) });
      }
      const load = { job, services, tally, bindings, spelling, textIsJsonString: isFile(from) && !("csv" in from) };
      return openTable(sessionFor(1), to, { ...load, ...sourceColumns(() => source, steps) });
    }

    try {
      // The target comes first, since an append that is already done must not need its source.
      if (connections[0] && sessionFor(0) === sessionFor(1)) source = await openSource();
      const opened = await openTarget();
      if (!("commit" in opened)) return opened;
      target = opened;
      source ??= await openSource();
      checkColumns(source, steps);
      const expected = expectedColumns(source, steps);
      if (expected) await target.expect?.(expected);
      dirtyRows =
        settings.dirtyRows &&
        (await openDirtyRowsFile(settings.dirtyRows, [from, to].filter(isFile), source.namesFiles ?? false, call));
      tally.dirtyRowsFile = dirtyRows;
      const isCopied = !hasSteps && source.copy && (await target.copy?.(source.copy));
      const applySteps = stepRunner(steps, spelling, target, tally);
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
      await target.commit();
    } catch (error) {
      tally.written = 0;
      // The dirty rows may be why it failed, and trouble with their file must not hide that.
      await dirtyRows
        ?.commit()
        .catch(({ message }) => services.log("warn", `The dirty rows were not saved: ${message}`));
      await tally.report();
      throw sessionFor(0)?.explain?.(error) ?? sessionFor(1)?.explain?.(error) ?? error;
    } finally {
      await Promise.allSettled([source?.close?.(), target?.close?.()]);
    }
    const { read, written, filtered, dirty } = tally.output;
    const { titles, blanks } = tally;
    if (titles + blanks > 0) services.log("info", `Passed over ${titles} title lines and ${blanks} blank lines.`);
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
