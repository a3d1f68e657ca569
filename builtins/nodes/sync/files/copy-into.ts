// Hands a database's COPY text to a format that takes it, so that most rows never become objects.
import { countLines, fromCopyText, valuesOf } from "../../../databases/postgres/copy-text.ts";
import { rowOf, type Source } from "../items.ts";
import type { Tally } from "../tally.ts";
import type { RowDraft } from "./draft.ts";

/** Whether the format took it. If not, nothing was read. */
export async function copyInto(
  draft: RowDraft,
  { columns, text: pieces }: NonNullable<Source["copy"]>,
  tally: Tally,
  signal: AbortSignal,
): Promise<boolean> {
  const copy = draft.copier(columns);
  if (!copy) return false;
  const names = columns.map(({ name }) => name);

  function addLine(text: Buffer): void {
    const [cells = []] = fromCopyText(text);
    const row = rowOf(names, valuesOf(cells, columns));
    const fault = draft.add(row);
    tally.read += 1;
    if (fault) tally.refuse(tally.read, fault, row);
    else tally.written += 1;
  }

  for await (const text of pieces) {
    signal.throwIfAborted();
    for (let start = 0; start < text.length; ) {
      const stop = copy(text, start);
      const count = countLines(text.subarray(start, stop));
      tally.read += count;
      tally.written += count;
      if (stop === text.length) break;
      start = text.indexOf("\n", stop) + 1;
      addLine(text.subarray(stop, start));
    }
    tally.bytes += text.length;
    await draft.flush();
    tally.checkTolerance();
    await tally.report();
  }
  return true;
}
