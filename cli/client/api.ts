// The client imports only types from the API, so that a command starts without loading its schemas.

import type { AnswerOf, BodyOf, ItemOf, Problem, QueryOf, RouteKey } from "../../api/contract.ts";
import type { Page } from "../../operations/queries/shapes/common.ts";
import { Refusal, type RefusalKind } from "../../rules/refusal.ts";
import type { Cli } from "../cli.ts";
import { type Address, findAddress } from "./address.ts";
import { savedSession } from "./session-file.ts";

const PAGE_SIZE = 1000;
const KINDS: Record<number, RefusalKind> = {
  401: "forbidden",
  403: "forbidden",
  404: "not-found",
  409: "conflict",
  413: "too-large",
  422: "invalid",
  429: "busy",
};

export interface Request<Key extends RouteKey> {
  /** What stands for `{name}` or `{id}` in the path. */
  of?: string;
  query?: QueryOf<Key>;
  body?: BodyOf<Key>;
  idempotencyKey?: string | undefined;
}

export type ListKey = { [Key in RouteKey]: AnswerOf<Key> extends { next: string | null } ? Key : never }[RouteKey];

export class Api {
  readonly #cli: Cli;
  readonly #address: Address;
  /** The project that bare names belong to. Without one, they are looked for in all. */
  #project: string | undefined;

  constructor(cli: Cli, project?: string, address = findAddress(cli.project)) {
    if (!address) {
      throw new Refusal("unavailable", `No \`tidegate dev\` is running in ${cli.project}.`, {
        fix: "Start it, or name a server in TIDEGATE_URL and a token in TIDEGATE_TOKEN.",
      });
    }
    this.#cli = cli;
    this.#address = address;
    this.#project = project;
  }

  async call<Key extends RouteKey>(key: Key, request: Request<Key> = {}): Promise<AnswerOf<Key>> {
    const response = await this.open(key, request);
    return (await response.json().catch(() => Promise.reject(this.#strange(response)))) as AnswerOf<Key>;
  }

  /** Reads pages until it has `limit` items. The other fields of the answer are those of the last page. */
  async list<Key extends ListKey>(
    key: Key,
    request: Request<Key>,
    { limit = Number.POSITIVE_INFINITY, cursor }: { limit?: number; cursor?: string | undefined } = {},
  ): Promise<AnswerOf<Key> & Page<ItemOf<Key>>> {
    const items: unknown[] = [];
    const part = request.body ? "body" : "query";
    for (;;) {
      const paging = { limit: Math.min(limit - items.length, PAGE_SIZE), cursor };
      const asked = { ...request, [part]: { ...request[part], ...paging } };
      const page = (await this.call(key, asked)) as AnswerOf<Key> & Page<unknown>;
      items.push(...page.items);
      if (page.next === null || items.length >= limit) return { ...page, items: items as ItemOf<Key>[] };
      cursor = page.next;
    }
  }

  /** Calls one of the routes under /auth, which are not in the table of routes. */
  async auth<Answer>(key: `${"GET" | "POST"} /auth/${string}`, body?: object): Promise<Answer> {
    const response = await this.open(key as RouteKey, { body } as Request<RouteKey>);
    if (response.status === 204) return undefined as Answer;
    return (await response.json().catch(() => Promise.reject(this.#strange(response)))) as Answer;
  }

  /** About an answer that is of use all the same. */
  warn(text: string): void {
    this.#cli.warn(text);
  }

  /** The answer as it comes, for those that are not JSON. */
  async open<Key extends RouteKey>(key: Key, request: Request<Key> = {}): Promise<Response> {
    const response = await this.#fetch(key, request);
    if (response.ok) return response;
    const problem = (await response.json().catch(() => null)) as Problem | null;
    if (typeof problem?.detail !== "string") throw this.#strange(response);
    if (problem.status === 409 && problem.field === "project" && !this.#project) {
      // Several projects could be meant, so it is worth the time that it takes to learn which one this folder is.
      const { isProject } = await import("../../definitions/load/load.ts");
      if (isProject(this.#cli.project)) this.#project = (await this.#cli.load()).manifest.project;
      if (this.#project) return this.open(key, request);
      problem.fix = "Write it as PROJECT/NAME, or add --in PROJECT.";
    }
    if (problem.status === 401)
      problem.fix =
        this.#address.token === savedSession(this.#address.url)
          ? "Run `tidegate login`."
          : "Check TIDEGATE_TOKEN. An admin makes one with `tidegate token create`.";
    throw new Refusal(KINDS[response.status] ?? "unavailable", problem.detail, problem);
  }

  #fetch<Key extends RouteKey>(key: Key, { of = "", query, body, idempotencyKey }: Request<Key>): Promise<Response> {
    const [method, path = ""] = key.split(" ");
    const url = new URL(this.#address.url + path.replace(/\{\w+\}/, encodeURIComponent(of)));
    for (const [name, values] of Object.entries({ ...query, project: query?.project ?? this.#project })) {
      const isMembers = name === "partition" && typeof values === "object";
      for (const value of isMembers ? Object.entries(values).map((pair) => pair.join("=")) : [values ?? []].flat())
        url.searchParams.append(name, String(value));
    }
    const isFile = body instanceof Uint8Array;
    return fetch(url, {
      method,
      redirect: "manual",
      headers: {
        authorization: `Bearer ${this.#address.token}`,
        "content-type": isFile ? "application/octet-stream" : "application/json",
        ...(idempotencyKey !== undefined && { "idempotency-key": encodeURIComponent(idempotencyKey) }),
      },
      body: isFile ? new Uint8Array(body) : JSON.stringify(body),
    }).catch(({ cause, message }: Error & { cause?: NodeJS.ErrnoException }) => {
      throw new Refusal(
        "unavailable",
        `${this.#address.url} cannot be reached (${cause?.code ?? cause?.message ?? message}).`,
        {
          fix: "Check TIDEGATE_URL, and that `tidegate serve` or `tidegate dev` is running there.",
        },
      );
    });
  }

  #strange({ status }: Response): Refusal {
    if (status === 431)
      return new Refusal("too-large", "That is too many names for one list.", { fix: "Use a filter such as --plan." });
    return new Refusal("unavailable", `${this.#address.url} answered ${status}, and not as Tidegate does.`, {
      fix: "Check TIDEGATE_URL, and any proxy in front of the server.",
    });
  }
}
