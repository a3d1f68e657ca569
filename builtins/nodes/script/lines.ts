import type { Readable } from "node:stream";

/** Hands over each line, holding at most `limit` characters of one. A carriage return ends a line, as in progress bars. */
export function readLines(stream: Readable, limit: number, onLine: (line: string) => void): void {
  let line = "";
  const flush = (): void => {
    if (line) onLine(line);
    line = "";
  };
  stream.setEncoding("utf8");
  stream.on("data", (chunk: string) => {
    for (const [index, piece] of chunk.split(/[\r\n]/).entries()) {
      if (index > 0) flush();
      line += piece.slice(0, limit - line.length);
    }
  });
  stream.on("close", flush);
}
