// The API without a socket: for each route, authenticate, authorise, parse, then call its handler.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Context, Hono } from "hono";
import { z } from "zod";
import { authenticator } from "../operations/access/authenticate.ts";
import { Caller, demandRight, type Principal } from "../operations/access/caller.ts";
import { Provider } from "../operations/access/sign-in/provider.ts";
import type { SignInSettings } from "../operations/access/sign-in/settings.ts";
import { callbackBody, callbackFor } from "../operations/engine/callbacks.ts";
import { givenName } from "../operations/queries/shapes/common.ts";
import { causeOf } from "../operations/runtime/log.ts";
import type { Services } from "../operations/runtime/services.ts";
import { Refusal } from "../rules/refusal.ts";
import { asOutage } from "../store/outage.ts";
import { consoleFiles } from "./console-files.ts";
import { bytesOf, type Env, headerOf } from "./context.ts";
import type { RouteKey } from "./contract.ts";
import { bearerOf, secretOf } from "./credentials.ts";
import { type Asked, handlersFor, type Installation } from "./handlers.ts";
import { API_HEADERS, parsed, problem, STATUS_OF } from "./problems.ts";
import { jsonValue, queryValues } from "./read-request.ts";
import { bodyLimitKiB, type Route, rightsFor, routes } from "./routes.ts";
import { signInRoutes } from "./sign-in.ts";

/** Past this, more requests would only wait longer for the same connections. Events have the store's own limit. */
const MAX_AT_ONCE = 500;
const MAX_KEY_LENGTH = 255;
const HOT_PATH: RouteKey = "POST /v1/events/{name}";
const JSON_HEADERS = { ...API_HEADERS, "content-type": "application/json" };
const TOKEN_FIX = "Send `Authorization: Bearer TOKEN`. `tidegate token create` makes one.";
const CALLBACK_FIX = "Send `Authorization: Bearer TOKEN`, with the callback.token of the attempt that is under way.";
const CALLBACK_KIB = 256;

export interface AppOptions extends Partial<Installation> {
  /** Works beside the stored tokens, as an admin. */
  adminToken?: string | undefined;
  /** Lets people sign in with OpenID Connect. */
  signIn?: SignInSettings | undefined;
  /** The console's build. */
  consoleFolder?: string | undefined;
}

type Handler = (asked: Record<keyof Asked<RouteKey>, unknown>) => unknown;

export function createApp(services: Services, options: AppOptions = {}): Hono<Env> {
  const { adminToken, closing = new AbortController().signal } = options;
  const provider = options.signIn && new Provider(options.signIn, services.log);
  const authenticate = authenticator(services, adminToken, provider);
  const fix = provider ? `Sign in to the console, or run \`tidegate login\`. For a program: ${TOKEN_FIX}` : TOKEN_FIX;
  const handlers = handlersFor(services, { ...options, closing });
  const app = new Hono<Env>({ strict: false });
  let underWay = 0;

  const signIn = (context: Context<Env>): ReturnType<typeof authenticate> | string => {
    const secret = secretOf(context, options.signIn?.origin);
    return secret === undefined ? "The request has no token." : authenticate(secret);
  };

  const shedding =
    (answer: (context: Context<Env>) => Promise<Response>) =>
    (context: Context<Env>): Promise<Response> | Response => {
      if (underWay >= MAX_AT_ONCE)
        return problem(429, `${MAX_AT_ONCE} requests are under way already.`, { fix: "Try again shortly." });
      underWay++;
      return answer(context).finally(() => underWay--);
    };

  for (const [key, route] of Object.entries<Route>(routes)) {
    const [method = "", path = ""] = key.split(" ");
    const handle = handlers[key as RouteKey] as Handler;
    const rights = route.right ? rightsFor(route) : (["read"] as const);
    const querySchema = (route.query ?? z.strictObject({})).extend({ project: givenName.optional() });

    const answer = async (context: Context<Env>): Promise<Response> => {
      const principal = await signIn(context);
      if (typeof principal === "string") return problem(401, principal, { fix });
      if (route.right) demandRight(principal, ...rights);
      const { project, ...query } = parsed(querySchema, queryOf(context.req.url, querySchema), "The query");
      const body = await bodyOf(context, route);
      const catalog = key === HOT_PATH ? services.store.knownCatalog : await services.store.catalog();
      const result = await handle({
        query,
        body,
        params: context.req.param(),
        key: idempotencyKey(context),
        scope: { services, catalog, caller: new Caller(principal, catalog, ...rights), project },
        isStillValid: async () => isSame(principal, await signIn(context)),
      });
      if (result instanceof Response) return result;
      const status = (result as { preview?: boolean }).preview ? 200 : route.status;
      // A copy, because the server writes the first answer's Content-Length into the object that it is given.
      return new Response(JSON.stringify(result), { status, headers: { ...JSON_HEADERS } });
    };
    app.on(method, path.replace(/\{(\w+)\}/, ":$1"), key === HOT_PATH ? answer : shedding(answer));
  }

  // Not in the table of routes, since its token is a job's own, and has no role.
  app.post(
    "/v1/callbacks/:id/:node",
    shedding(async (context) => {
      const { id = "", node = "" } = context.req.param();
      const accept = await callbackFor(services, { id, node, token: bearerOf(context) ?? "" });
      if (!accept) return problem(401, "The token is not that of this job.", { fix: CALLBACK_FIX });
      const body = jsonValue(await bytesOf(context, CALLBACK_KIB));
      return context.json({ result: await accept(parsed(callbackBody, body, "The body")) }, 200, API_HEADERS);
    }),
  );

  app.route("/", signInRoutes(services, provider));

  app.get("/healthz", (context) => context.json({ ok: true }, 200, API_HEADERS));
  app.get("/readyz", async (context) => {
    const { projects } = await services.store.catalog();
    if (projects.size > 0) return context.json({ ok: true }, 200, API_HEADERS);
    return problem(503, "Nothing is deployed yet.", { fix: "Run `tidegate deploy`." });
  });
  app.get("/metrics", async (context) => {
    const principal = await signIn(context);
    if (typeof principal === "string") return problem(401, principal, { fix });
    demandRight(principal, "read");
    if (new Caller(principal, services.store.knownCatalog, "read").limited)
      return problem(403, "Metrics cover every task.", { fix: "Use a token that is not limited to some." });
    const { metrics } = await import("../operations/maintenance/metrics.ts");
    const { text, contentType } = await metrics(services);
    return context.body(text, 200, { ...API_HEADERS, "content-type": contentType });
  });
  let document: Promise<object> | undefined;
  app.get("/openapi.json", async (context) => {
    document ??= import("./openapi.ts").then(({ openApiDocument }) => openApiDocument());
    return context.json(await document, 200, API_HEADERS);
  });

  // Not a route of its own, so that the others stay the only match for their paths, which is Hono's fast path.
  const pages = consoleFiles(options.consoleFolder ?? join(import.meta.dirname, "../console"));
  pages.notFound(noSuchRoute);
  app.notFound(async (context) => {
    if (!/^\/v1(\/|$)/.test(context.req.path)) return pages.fetch(context.req.raw, context.env);
    const caller = await signIn(context);
    return typeof caller === "string" ? problem(401, caller, { fix }) : noSuchRoute(context);
  });

  app.onError((thrown, { req }) => {
    const error = asOutage(thrown);
    if (error instanceof Refusal) return problem(STATUS_OF[error.kind], error.message, error);
    services.log("error", `${req.method} ${req.path} failed.`, { error: causeOf(thrown), stack: thrown.stack });
    return problem(500, "Tidegate could not answer.", { fix: "The server's log has the cause." });
  });
  return app;
}

/** A stream ends when its listener's grants change, so that the next one is filtered by the new ones. */
function isSame(before: Principal, now: Principal | string): boolean {
  return typeof now !== "string" && isDeepStrictEqual(before.permits, now.permits);
}

function noSuchRoute({ req }: Context): Response {
  return problem(404, `There is no route ${req.method} ${req.path.slice(0, 200)}.`, {
    fix: "/openapi.json lists them.",
  });
}

function queryOf(url: string, schema: z.ZodObject): object {
  if (url.includes("%00")) throw new Refusal("invalid", "The URL holds a NUL character.");
  const start = url.indexOf("?");
  return start < 0 ? {} : queryValues(schema, new URLSearchParams(url.slice(start)));
}

async function bodyOf(context: Context<Env>, route: Route): Promise<unknown> {
  if (!route.body) return undefined;
  const bytes = await bytesOf(context, bodyLimitKiB(route));
  if (route.body !== "file") return parsed(route.body, jsonValue(bytes), "The body");
  if (!headerOf(context, "content-type")?.startsWith("multipart/")) return bytes;
  throw new Refusal("invalid", "The body is a form.", {
    fix: "Send the file itself, as `curl --data-binary @FILE` does.",
  });
}

function idempotencyKey(context: Context<Env>): string | undefined {
  const key = headerOf(context, "idempotency-key");
  if (key === undefined || (key !== "" && key.length <= MAX_KEY_LENGTH)) return key;
  throw new Refusal("invalid", `An Idempotency-Key has 1 to ${MAX_KEY_LENGTH} characters.`, {
    field: "Idempotency-Key",
  });
}
