// The API's types, for its clients. Import them with `import type`: a route's key holds its method and its path.
import type { z } from "zod";
import type { RunView } from "../operations/queries/shapes/runs.ts";
import type { fault, routes } from "./routes.ts";

type Routes = typeof routes;
export type RouteKey = keyof Routes;

export type ParamsOf<Key extends RouteKey> = Key extends `${string}{${infer Name}}${string}`
  ? Record<Name, string>
  : Record<never, never>;

type Side = "input" | "output";
type Read<Schema extends z.ZodType, As extends Side> = As extends "input" ? z.input<Schema> : z.output<Schema>;

export type QueryOf<Key extends RouteKey, As extends Side = "input"> = {
  project?: string | undefined;
} & (Routes[Key] extends { query: infer Query extends z.ZodType } ? Read<Query, As> : unknown);

export type BodyOf<Key extends RouteKey, As extends Side = "input"> = Routes[Key] extends { body: infer Body }
  ? Body extends z.ZodType
    ? Read<Body, As>
    : Uint8Array
  : undefined;

/** An answer that is not JSON is text. */
export type AnswerOf<Key extends RouteKey> = Routes[Key]["answer"] extends infer Answer extends z.ZodType
  ? z.output<Answer>
  : string;

export type ItemOf<Key extends RouteKey> = AnswerOf<Key> extends { items: (infer Item)[] } ? Item : never;

/** Every answer that is not 2xx: an RFC 9457 problem document. */
export interface Problem {
  type: string;
  title: string;
  status: number;
  detail: string;
  fix?: string;
  /** The path of the offending value, such as `payload.uri`. */
  field?: string;
}

/** The data of each event of `GET /v1/changes`. On `ready`, which follows every connection, read everything afresh. */
export interface Changes {
  ready: Record<never, never>;
  /** With `more`, too many changed to list. A run's nodes changing may not list it. */
  runs: { items: RunView[]; more: boolean };
  /** An occurrence of each came, was judged, or expired. */
  events: { items: { project: string; name: string }[] };
  /** Someone acted. */
  audit: Record<never, never>;
  deploy: Record<never, never>;
  faults: { items: z.infer<typeof fault>[] };
}

/** The answer of `GET /auth/options`. */
export interface SignInOptions {
  /** Where a sign-in begins. `null` if the server takes only tokens. */
  loginUrl: string | null;
}
