import type { AnswerOf, BodyOf, ParamsOf, Problem, QueryOf, RouteKey } from "../../api/contract.ts";
import { type Values, withQuery } from "../state/address.ts";
import { token } from "./token.ts";

export class ApiError extends Error {
  /** 0 if no answer came. */
  readonly status: number;
  readonly fix: string | undefined;
  readonly field: string | undefined;

  constructor({ status, detail, fix, field }: Pick<Problem, "status" | "detail" | "fix" | "field">) {
    super(detail);
    this.status = status;
    this.fix = fix;
    this.field = field;
  }
}

export interface Input<Key extends RouteKey> {
  params?: ParamsOf<Key>;
  query?: QueryOf<Key>;
  body?: BodyOf<Key>;
  idempotencyKey?: string;
}

export async function send<Key extends RouteKey>(
  key: Key,
  { params = {} as ParamsOf<Key>, query, body, idempotencyKey }: Input<Key> = {},
  signal?: AbortSignal,
): Promise<Response> {
  const [method, pattern = ""] = key.split(" ");
  const path = pattern.replace(/\{(\w+)\}/, (_, name: keyof typeof params) => encodeURIComponent(String(params[name])));
  return request(withQuery(path, query as Values), {
    method,
    signal,
    headers: idempotencyKey ? { "idempotency-key": idempotencyKey } : {},
    body: body instanceof Uint8Array ? (body as Uint8Array<ArrayBuffer>) : JSON.stringify(body),
  });
}

export async function request(
  url: string,
  init: RequestInit & { headers?: Record<string, string> },
): Promise<Response> {
  // Without a token, the server goes by the session's cookie, and this header shows that no other site is asking.
  const [name, value] = token.get() === null ? ["x-tidegate-console", "1"] : ["authorization", `Bearer ${token.get()}`];
  const response = await fetch(url, { ...init, headers: { ...init.headers, [name]: value } }).catch(() => {
    throw new ApiError({ status: 0, detail: "The server does not answer.", fix: "Check that Tidegate is running." });
  });
  if (response.ok) return response;
  // A proxy in front of the API answers in its own way.
  const isOurs = response.headers.get("content-type") === "application/problem+json";
  const { status } = response;
  throw new ApiError(isOurs ? await response.json() : { status, detail: `The server answered with status ${status}.` });
}

export async function call<Key extends RouteKey>(
  key: Key,
  input?: Input<Key>,
  signal?: AbortSignal,
): Promise<AnswerOf<Key>> {
  return (await send(key, input, signal)).json();
}
