import { type InputFile, Refusal, type StorageSession } from "../../../../extend.ts";

/**
 * Opens a file whose reads fail if they give too few bytes. A download that is cut can end without an error, and the
 * rows before the cut would pass for the whole file.
 */
export async function openWhole(session: StorageSession, path: string): Promise<InputFile | undefined> {
  const file = await session.open(path);
  if (!file) return undefined;

  function checkLength(given: number, expected: number): void {
    // More is no fault: a named pipe has a size of 0.
    if (given >= expected) return;
    throw new Refusal("conflict", `The storage gave only ${given} of ${expected} bytes of ${path}.`, {
      fix: "Try again. If it happens each time, the storage reports the wrong size or ends its reads early.",
    });
  }

  return {
    path: file.path,
    bytes: file.bytes,
    async *stream() {
      let given = 0;
      for await (const piece of file.stream()) {
        given += piece.length;
        yield piece;
      }
      checkLength(given, file.bytes);
    },
    async read(offset, length) {
      const bytes = await file.read(offset, length);
      checkLength(bytes.length, Math.min(length, file.bytes - offset));
      return bytes;
    },
    close: () => file.close(),
  };
}
