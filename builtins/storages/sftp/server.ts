// An SFTP session's requests as promises, which fail when the connection does and say what to do.
import type { SFTPWrapper } from "ssh2";
import { Refusal } from "../../../extend.ts";
import type { Login } from "./log-in.ts";

export const STATUS = { end: 1, missing: 2, denied: 3, failure: 4, unsupported: 8 } as const;
/** How long a stopped node has to remove its draft and its lock, and a closed connection to end. */
const CLEAN_UP_MS = 5000;

type Request<Result> = (
  channel: SFTPWrapper,
  remotePath: string,
  done: (error?: Error | null, result?: Result) => void,
) => void;

export class Server {
  /** `sftp://host`, with which each full path begins. */
  readonly root: string;
  readonly signal: AbortSignal;
  readonly #login: Login;
  readonly #waiting = new Set<(error: Error) => void>();
  #lost: Error | undefined;
  readonly #destroySoon = (): void => void setTimeout(() => this.#login.client.destroy(), CLEAN_UP_MS).unref();

  constructor(root: string, login: Login, signal: AbortSignal) {
    this.root = root;
    this.signal = signal;
    this.#login = login;
    const lose = (error?: Error): void => {
      this.#lost ??= error ?? new Error("it was closed");
      for (const fail of this.#waiting) fail(this.#lost);
    };
    login.client.on("error", lose).on("close", () => lose());
    login.channel.on("error", lose).on("end", () => lose());
    signal.addEventListener("abort", this.#destroySoon);
  }

  /** The library's error is the `cause` of what this throws. */
  send<Result = void>(path: string, request: Request<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const done = (error?: Error | null, result?: Result): void => {
        this.#waiting.delete(done);
        if (error) reject(Object.assign(explain(path, error), { cause: error }));
        else resolve(result as Result);
      };
      if (this.#lost) return done(this.#lost);
      this.#waiting.add(done);
      try {
        request(this.#login.channel, path.slice(this.root.length), done);
      } catch (error) {
        // The library throws only for an extension that the server lacks.
        done(Object.assign(error as Error, { code: STATUS.unsupported }));
      }
    });
  }

  /** Gives `undefined` if the server answers with one of these statuses. */
  async sendUnless<Result = void>(
    statuses: number[],
    path: string,
    request: Request<Result>,
  ): Promise<Result | undefined> {
    try {
      return await this.send(path, request);
    } catch (error) {
      if (statuses.includes(statusOf(error) ?? -1)) return undefined;
      throw error;
    }
  }

  close(): void {
    this.signal.removeEventListener("abort", this.#destroySoon);
    this.#login.client.end();
    this.#destroySoon();
  }
}

/** The status of the answer that made `send` throw, if one came. */
export function statusOf(error: unknown): number | undefined {
  return sftpStatus((error as Error).cause);
}

function sftpStatus(error: unknown): number | undefined {
  const { code } = Object(error);
  return typeof code === "number" ? code : undefined;
}

function explain(path: string, error: Error): Refusal {
  const status = sftpStatus(error);
  if (status === undefined) {
    return new Refusal("unavailable", `The connection was lost at ${path}: ${error.message}.`, { fix: "Try again." });
  }
  const kind = status === STATUS.denied || status === STATUS.unsupported ? "forbidden" : "unavailable";
  return new Refusal(kind, `The server refused a request for ${path}: ${error.message}.`, {
    fix: "Check the path, what the account may do there, and that the disk has room.",
  });
}
