import { createReadStream } from "node:fs";
import { Refusal } from "../../../rules/refusal.ts";
import { textDecoder } from "../../../rules/tabular/text.ts";

export interface Piece {
  text: string;
  bytes: number;
  isLast: boolean;
}

export async function* piecesOf(path: string, encoding: string | undefined): AsyncGenerator<Piece, void> {
  const decode = textDecoder(encoding);
  try {
    for await (const bytes of createReadStream(path)) yield { text: decode(bytes), bytes: bytes.length, isLast: false };
    yield { text: decode(), bytes: 0, isLast: true };
  } catch (error) {
    if (error instanceof Refusal) throw new Refusal(error.kind, `${path}: ${error.message}.`, { fix: error.fix });
    const { code, message } = error as NodeJS.ErrnoException;
    throw new Refusal("not-found", `${path} ${code === "ENOENT" ? "does not exist" : `cannot be read: ${message}`}.`, {
      fix: "Check the path on the worker. A relative one starts at the declaring file's folder.",
    });
  }
}
