import { Readable } from "node:stream";
import type mysql from "mysql2";
import { CopyText } from "./copy-text.ts";

const MAX_UNREAD_BYTES = 1024 * 1024;
const MAX_UNREAD_ROWS = 256;

export function bytesOfRow(row: unknown[]): number {
  let bytes = 0;
  for (const value of row) bytes += typeof value === "string" || value instanceof Buffer ? value.length : 8;
  return bytes;
}

/**
 * A command's rows and OK packets. The driver's own stream counts only rows, each of which may take many MiB.
 * If `prefersCopyText` and the columns allow it, "fields" has a second argument of `true`, and rows come as buffers of COPY text.
 */
export function resultStream(command: mysql.Query, connection: mysql.Connection, prefersCopyText = false): Readable {
  let copyText: CopyText | undefined;
  /** Received since the stream was last empty. */
  let bytes = 0;
  const stream = new Readable({
    objectMode: true,
    // So `read` is called only once every row has been taken.
    highWaterMark: 0,
    read() {
      bytes = 0;
      connection.resume();
    },
    destroy(error, done) {
      // The rest of the result is dropped as it comes.
      connection.resume();
      done(error);
    },
  });
  command.on("fields", (fields) => {
    if (prefersCopyText && fields && !copyText) {
      copyText = CopyText.of(fields as unknown as mysql.FieldPacket[]);
      // The driver has no option for another reader of rows. It assigns its own after this event.
      if (copyText) Object.defineProperty(command, "_rowParser", { get: () => copyText, set: () => undefined });
    }
    if (!stream.destroyed) stream.emit("fields", fields, copyText !== undefined);
  });
  command.on("result", (item: unknown) => {
    if (item === undefined || stream.destroyed) return;
    stream.push(item);
    // An OK packet ends its command, and the driver never starts the next one if it is paused at that moment.
    if (!Array.isArray(item) && !(item instanceof Buffer)) return;
    bytes += Array.isArray(item) ? bytesOfRow(item) : item.length;
    const unread = stream.readableLength;
    if (unread >= MAX_UNREAD_ROWS || (unread > 0 && bytes >= MAX_UNREAD_BYTES)) connection.pause();
  });
  command.on("end", () => {
    if (stream.destroyed) return;
    const rest = copyText?.take();
    if (rest) stream.push(rest);
    stream.push(null);
  });
  command.on("error", (error) => stream.destroy(error));
  // An error that nobody hears would end the process.
  return stream.on("error", () => undefined);
}
