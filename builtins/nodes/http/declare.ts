import { z } from "zod";
import {
  type Argument,
  type Arguments,
  argumentsSchema,
  type Computed,
  type ContextOf,
  defineNodeKind,
  type Edges,
  envNameSchema,
  type Join,
  type Json,
  type NodeContext,
  type NodeHandle,
  type NodeKind,
  type NodeOptions,
  type NodeSignature,
  type NoEdges,
  outputSchema,
  sourceOfOptions,
} from "../../../extend.ts";
import { methodOf } from "./method.ts";

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] as const;
const statusesSchema = z.array(z.int().min(100).max(599));

export interface HttpSettings<Context = NodeContext, Body = unknown> {
  /** Each `{name}` is filled from `path`. With `urlEnv`, a path to add to that URL. */
  url?: string;
  /** The worker's variable that holds the URL, or its start. */
  urlEnv?: string;
  /** By default POST if there is a body, else GET. */
  method?: (typeof METHODS)[number];
  path?: Computed<Arguments, Context>;
  /** A list repeats its key. */
  query?: Computed<Arguments, Context>;
  headers?: Computed<Arguments, Context>;
  json?: Computed<Exclude<Argument, object> | readonly unknown[] | Record<string, unknown>, Context>;
  form?: Computed<Arguments, Context>;
  /** The worker's variable that holds a bearer token. */
  bearerEnv?: string;
  /** For each header, the worker's variable that holds its value. */
  secretHeaders?: Record<string, string>;
  /** Statuses that count as success besides 2xx. */
  accept?: number[];
  /** Statuses to retry besides those that pass by themselves, such as 404 for a file that is still to come. */
  retryOn?: number[];
  /** For an answer that has a next page: `"all"` makes the body a list of every page's, and `"first"` takes one. */
  pages?: "all" | "first";
  /** The answer's encoding, if the server names none or a wrong one. */
  encoding?: string;
  /** Checks and types the answer's body. */
  output?: z.ZodType<Body>;
}

export type HttpMethod<Params> = <Body = Json, After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> &
    HttpSettings<ContextOf<After, J, Params>, Body> &
    ({ url: string } | { urlEnv: string }),
) => NodeHandle<{ status: number; body: Body }>;

export interface HttpSignature extends NodeSignature {
  method: HttpMethod<this["params"]>;
}

export const httpOptions = z.strictObject({
  url: z.string("is not text. A URL is fixed: put {name} in it, and give the value in path.").optional(),
  urlEnv: envNameSchema.optional(),
  method: z.enum(METHODS).optional(),
  path: argumentsSchema.optional(),
  query: argumentsSchema.optional(),
  headers: argumentsSchema.optional(),
  json: z.custom<HttpSettings["json"]>().optional(),
  form: argumentsSchema.optional(),
  bearerEnv: envNameSchema.optional(),
  secretHeaders: z.record(z.string(), envNameSchema).optional(),
  accept: statusesSchema.optional(),
  retryOn: statusesSchema.optional(),
  pages: z.enum(["all", "first"]).optional(),
  encoding: z.string().min(1).optional(),
  output: outputSchema.optional(),
});

export const httpKind: NodeKind<HttpSettings, HttpSignature> = defineNodeKind({
  name: "http",
  options: httpOptions,
  check(settings, context) {
    for (const fault of faultsOf(settings)) context.fault(fault);
  },
  source: ({ output: _output, ...options }, context) => sourceOfOptions(options, context),
  idempotent: (settings) => !["POST", "PATCH"].includes(methodOf(settings)),
  load: () => import("./run.ts"),
});

export function* faultsOf({ url = "", urlEnv, method, path, headers, json, form }: HttpSettings): Iterable<string> {
  if (urlEnv) {
    if (!/^(\/[^?#]*)?$/.test(url)) yield 'with urlEnv, url is a path to add to it, such as "/orders".';
  } else if (!/^https?:\/\/[^/?#{}]+([/?#]|$)/i.test(url) || !URL.canParse(url)) {
    yield "url must start with http:// or https:// and a fixed host, or come from urlEnv.";
  } else if (new URL(url).password) {
    yield "url holds a password, which operators would see. Put the URL in a variable, and name it in urlEnv.";
  }
  if (url.includes("{") && !path) yield "url has a {name} in it. Give its value in path.";
  if (json !== undefined && form) yield "give either json or form.";
  if ((json !== undefined || form) && (method === "GET" || method === "HEAD")) yield `${method} cannot have a body.`;
  if (Object.keys(headers ?? {}).some((name) => name.toLowerCase() === "authorization")) {
    yield "headers holds Authorization, which operators would see. Use bearerEnv or secretHeaders.";
  }
}
