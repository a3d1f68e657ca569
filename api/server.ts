import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Services } from "../operations/runtime/services.ts";
import { Refusal } from "../rules/refusal.ts";
import { type AppOptions, createApp } from "./app.ts";

/** Longer than load balancers keep an idle connection, so that they never reuse one that is being closed. */
const KEEP_ALIVE_MS = 75_000;
const CLOSE_WAIT_MS = 5000;

export interface ApiOptions extends Omit<AppOptions, "closing"> {
  /** 0 takes any free one. */
  port: number;
  host?: string | undefined;
}

export interface Api {
  url: string;
  /** Lets the requests under way finish. */
  close(): Promise<void>;
}

export async function startApi(services: Services, { port, host = "127.0.0.1", ...options }: ApiOptions): Promise<Api> {
  const closing = new AbortController();
  const app = createApp(services, { ...options, closing: closing.signal });
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, getRequestListener(app.fetch));
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause =
      code === "EADDRINUSE" ? `Port ${port} is in use on ${host}.` : `Cannot listen on ${host}: ${message}.`;
    throw new Refusal("conflict", cause, { fix: "Choose another with --port, or stop what holds it." });
  }
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close(): Promise<void> {
      closing.abort();
      // A connection becomes idle only when its answer ends, and Node closes only those that are idle at the time.
      const idle = setInterval(() => server.closeIdleConnections(), 20);
      const late = setTimeout(() => server.closeAllConnections(), CLOSE_WAIT_MS);
      await new Promise((resolve) => server.close(resolve));
      clearInterval(idle);
      clearTimeout(late);
    },
  };
}
