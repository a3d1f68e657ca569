// What the storages on other machines share.
import { Refusal } from "../../extend.ts";

const SCHEME = /^\s*([a-z][a-z\d+.-]+):\//i;

/** Why a path cannot be on a storage whose full paths begin with `scheme://`. */
export function remotePathFault(scheme: string, path: string): string | undefined {
  const given = SCHEME.exec(path)?.[1];
  if (given && !path.startsWith(`${scheme}://`))
    return `is a URL that does not start with ${scheme}://. Write the path alone.`;
  if (/^\w+:\/\/[^/]*@/.test(path))
    return "names an account. Write the path alone, and keep the account in the storage's URL.";
  if (path.split("/").includes(".."))
    return 'has "..", which could lead out of the storage\'s folder. Write it without.';
  if (/\p{Cc}/u.test(path)) return "holds a control character, such as a line break. Remove it.";
  if (path.endsWith("/")) return 'ends in "/". Remove that, or add a file\'s name.';
  return undefined;
}

/** A storage's URL, with its parts decoded. */
export interface StorageUrl {
  user: string;
  password: string;
  host: string;
  port: string;
  path: string;
  query: Record<string, string>;
}

/** No message quotes the URL, which is a secret. `example` begins with the scheme that it must have. */
export function parseStorageUrl(text: string, variable: string, example: string, parameters: string[]): StorageUrl {
  const refuse = (fault: string): Refusal =>
    new Refusal("invalid", `The URL in ${variable} ${fault}.`, {
      fix: `Write it as ${example}, with any / ? # % or @ in a password percent-encoded, as in %2F.`,
    });
  const url = URL.parse(text.trim());
  // A password with a bare slash ends the host early, and leaves the "@" further on.
  if (!url?.hostname || url.hash || url.pathname.includes("@") || (!url.username && url.search.includes("@"))) {
    throw refuse("cannot be read");
  }
  if (!example.startsWith(`${url.protocol}//`)) throw refuse("has another scheme");
  // In a token, "+" is not a space.
  const query = Object.fromEntries(new URLSearchParams(url.search.replaceAll("+", "%2B")));
  if (Object.keys(query).some((name) => !parameters.includes(name))) {
    throw refuse(parameters.length > 0 ? `has a parameter other than ${parameters.join(", ")}` : "has parameters");
  }
  try {
    const [user = "", password = "", path = ""] = [url.username, url.password, url.pathname].map(decodeURIComponent);
    return { user, password, host: url.hostname, port: url.port, path, query };
  } catch {
    throw refuse("has a bare %");
  }
}

export function notOnStorage(path: string, root: string): Refusal {
  return new Refusal("invalid", `${path} is not on this storage, which is ${root}.`, {
    fix: "Write the path alone, or declare a storage for that place.",
  });
}

/** Gives the results in order, with up to `count` of them under way, so that round trips overlap. */
export async function* readAhead(
  bytes: number,
  pieceBytes: number,
  count: number,
  read: (offset: number, length: number) => Promise<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  const pending: Promise<Uint8Array>[] = [];
  for (let offset = 0; offset < bytes; offset += pieceBytes) {
    const piece = read(offset, Math.min(pieceBytes, bytes - offset));
    // Its failure is thrown when its turn comes, unless the reader has stopped.
    piece.catch(() => undefined);
    pending.push(piece);
    if (pending.length >= count) yield await (pending.shift() as Promise<Uint8Array>);
  }
  for (const piece of pending) yield await piece;
}

/** Requests that are under way. */
export class RequestWindow {
  readonly #pending: Promise<unknown>[] = [];
  readonly #size: number;

  constructor(size: number) {
    this.#size = size;
  }

  /** Resolves when there is room for another. Once one has failed, so does every later wait. */
  async add(request: Promise<unknown>): Promise<void> {
    request.catch(() => undefined);
    this.#pending.push(request);
    while (this.#pending.length >= this.#size) {
      await this.#pending[0];
      this.#pending.shift();
    }
  }

  async finished(): Promise<void> {
    await Promise.all(this.#pending);
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.#pending);
  }
}
