// A network between our processes and their servers that can drop packets and tell neither end.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";

const HOST = "127.0.0.1";

export class LossyNetwork {
  readonly #servers: Server[] = [];
  readonly #sockets = new Set<Socket>();
  readonly #cutOff = new WeakSet<Socket>();
  #isDropping = false;

  /** A port that leads to the given one. */
  async route(port: number): Promise<number> {
    const server = createServer((client) => {
      this.#track(client);
      if (this.#isDropping) return;
      const upstream = this.#track(connect(port, HOST));
      this.#forward(client, upstream);
      this.#forward(upstream, client);
    });
    this.#servers.push(server);
    await once(server.listen(0, HOST), "listening");
    return (server.address() as AddressInfo).port;
  }

  /** From now on nothing gets through. */
  drop(): void {
    this.#isDropping = true;
    for (const socket of this.#sockets) this.#cutOff.add(socket);
  }

  /** New connections work again. The old ones stay silent for good, as when a firewall has forgotten them. */
  heal(): void {
    this.#isDropping = false;
  }

  close(): void {
    for (const socket of this.#sockets) socket.destroy();
    for (const server of this.#servers) server.close();
  }

  #track(socket: Socket): Socket {
    this.#sockets.add(socket);
    return socket.setNoDelay().on("error", () => {});
  }

  #forward(from: Socket, to: Socket): void {
    from.on("data", (data) => this.#cutOff.has(from) || to.write(data));
    from.on("close", () => this.#cutOff.has(from) || to.end());
  }
}
