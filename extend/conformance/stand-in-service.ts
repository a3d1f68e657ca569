import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

/** Whether a stand-in accepts each message, refuses it, or never answers. */
export type ServiceBehaviour = "accept" | "refuse" | "hang";

/** A running stand-in for the service that a channel sends to. */
export interface StandInService {
  /** The worker's variables that point the channel at it. Each value is taken to be a secret. */
  env: Record<string, string>;
  /** Parts of those values that are secret by themselves, such as a password. */
  secrets?: string[];
  /** Each message that has arrived, as decoded text. */
  received(): string[];
  close(): unknown;
}

/** What `httpService` takes. */
export interface HttpServiceOptions {
  /** The channel's variables, given the stand-in's URL, whose path is a secret token. */
  env(url: string): Record<string, string>;
  /** The body with which the real service accepts a message. By default, none. */
  accepted?: string;
}

/** A stand-in on loopback for `channelConformance`. It refuses with status 403, and repeats the request's secrets. */
export function httpService({
  env,
  accepted = "",
}: HttpServiceOptions): (behaviour: ServiceBehaviour) => Promise<StandInService> {
  return async (behaviour) => {
    const bodies: string[] = [];
    const server = createServer(async (request, response) => {
      // A sender that gives up breaks off its request.
      bodies.push(await text(request).catch(() => ""));
      if (behaviour === "accept") response.end(accepted);
      if (behaviour === "refuse")
        response.writeHead(403).end(JSON.stringify([request.url, request.headers.authorization]));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const token = randomUUID();
    return {
      env: env(`http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}`),
      secrets: [token],
      received: () => bodies,
      close: () => server.close().closeAllConnections(),
    };
  };
}
