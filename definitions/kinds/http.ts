import { z } from "zod";
import type { Json } from "../../rules/manifest.ts";
import type { NodeContext } from "../context.ts";
import type { ContextOf, Edges, Join, NodeHandle, NodeKind, NodeOptions, NoEdges } from "../node.ts";
import {
  type Argument,
  type Arguments,
  argumentsSchema,
  type Computed,
  envNameSchema,
  outputSchema,
  sourceOfOptions,
} from "./computed.ts";

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] as const;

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
  /** Checks and types the answer's body. */
  output?: z.ZodType<Body>;
}

export type HttpMethod<Params> = <Body = Json, After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> &
    HttpSettings<ContextOf<After, J, Params>, Body> &
    ({ url: string } | { urlEnv: string }),
) => NodeHandle<{ status: number; body: Body }>;

export const httpKind: NodeKind<HttpSettings> = {
  name: "http",
  options: z.strictObject({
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
    accept: z.array(z.int().min(100).max(599)).optional(),
    output: outputSchema.optional(),
  }),
  source({ output: _output, ...options }, context) {
    for (const fault of faultsOf(options)) context.fault(fault);
    return sourceOfOptions(options, context);
  },
};

function* faultsOf({ url = "", urlEnv, method, path, headers, json, form }: HttpSettings): Iterable<string> {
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
