import { Readable } from "node:stream";
import postgres from "postgres";

const PIECE_BYTES = 128 * 1024;

/** The driver cannot cancel a COPY that has begun. */
export async function cancelCopy(url: string, backend: unknown): Promise<void> {
  const client = postgres(url, {
    fetch_types: false,
    prepare: false,
    connect_timeout: 5,
    query_timeout: 5,
    onnotice: () => undefined,
  });
  try {
    await client`select pg_cancel_backend(${Number(backend)})`;
  } finally {
    await client.end({ timeout: 0 });
  }
}

/** The driver gives a row at a time. */
export async function* inPieces(rows: Readable): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let bytes = 0;
  const pieces = new Readable({ objectMode: true, highWaterMark: 2, read: () => rows.resume() });
  const pass = (): void => {
    if (bytes > 0 && !pieces.push(Buffer.concat(held, bytes))) rows.pause();
    held = [];
    bytes = 0;
  };
  rows.on("data", (row: Buffer) => {
    held.push(row);
    bytes += row.length;
    if (bytes >= PIECE_BYTES) pass();
  });
  rows.on("error", (error) => pieces.destroy(error));
  rows.on("end", () => {
    pass();
    pieces.push(null);
  });
  yield* pieces;
}
