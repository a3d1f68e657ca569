// Reads a request's headers and bytes from Hono's context.
import { Readable } from "node:stream";
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { readBytes } from "./read-request.ts";

export type Env = { Bindings: Partial<HttpBindings> | undefined };

/** Node's own request is several times cheaper to read than the web one that is made from it. */
export function headerOf({ req, env }: Context<Env>, name: string): string | undefined {
  return env?.incoming ? (env.incoming.headers[name] as string | undefined) : req.header(name);
}

export function bytesOf(context: Context<Env>, mostKiB: number): Promise<Uint8Array> {
  const stream = context.env?.incoming ?? Readable.from(context.req.raw.body ?? []);
  return readBytes(stream, Number(headerOf(context, "content-length")), mostKiB);
}
