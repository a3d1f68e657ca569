import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** `answer`: the server commits. `request`: it never hears of the COMMIT, nor that its client has gone. */
export type Loss = "answer" | "request";

export interface LossyProxy {
  url: string;
  /** Hangs up on the client that next sends COMMIT. */
  loseCommit(loss: Loss): void;
  /** Ends every connection, at both ends. */
  hangUp(): void;
  close(): void;
}

/** Stands between clients and the database server at `serverUrl`. */
export async function startLossyProxy(serverUrl: string): Promise<LossyProxy> {
  const target = new URL(serverUrl);
  const sockets: Socket[] = [];
  let next: Loss | undefined;
  const proxy = createServer((client) => {
    const server = connect(Number(target.port), target.hostname);
    let loss: Loss | undefined;
    for (const socket of [client, server]) sockets.push(socket.setNoDelay().on("error", () => undefined));
    client.on("data", (data) => {
      if (next && /\bcommit\b/.test(data.toString("latin1"))) [loss, next] = [next, undefined];
      if (loss === "request") client.destroy();
      else server.write(data);
    });
    // PostgreSQL's driver may have a statement described before it runs it, which commits nothing.
    const isAnswer = (data: Buffer): boolean => target.protocol === "mysql:" || data.includes("COMMIT");
    server.on("data", (data) => (loss && isAnswer(data) ? client.destroy() : client.write(data)));
    client.on("close", () => loss === "request" || server.destroy());
    server.on("close", () => client.end());
  });
  function hangUp(): void {
    for (const socket of sockets) socket.destroy();
  }
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const url = new URL(serverUrl);
  url.port = String((proxy.address() as AddressInfo).port);
  return {
    url: url.href,
    loseCommit(loss) {
      next = loss;
    },
    hangUp,
    close() {
      hangUp();
      proxy.close();
    },
  };
}
