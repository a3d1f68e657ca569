import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import { sizeInWords } from "./read-request.ts";
import { bodyLimitKiB, type Route, rightsFor, routes } from "./routes.ts";

const problem = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string(),
    fix: z.string().optional(),
    field: z.string().optional().describe("The path of the offending value, such as `payload.uri`."),
  })
  .meta({ id: "Problem" });

const PROBLEMS = {
  default: {
    description: "401, 403, 404, 409, 413 or 422: nothing changed. 429 or 503: send it again after `Retry-After`.",
    content: { "application/problem+json": { schema: problem } },
  },
};

const OPEN_ROUTES = {
  "/healthz": "The process is up",
  "/readyz": "A project is deployed, and the database answers",
  "/openapi.json": "This document",
};

export function openApiDocument(): object {
  const app = new OpenAPIHono();
  const registry = app.openAPIRegistry;
  registry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  for (const [key, route] of Object.entries<Route>(routes)) registry.registerPath(describe(key, route));
  for (const [path, summary] of Object.entries(OPEN_ROUTES)) {
    const responses = { 200: { description: summary }, ...PROBLEMS };
    registry.registerPath({ method: "get", path, summary, security: [], responses });
  }
  return app.getOpenAPI31Document({ openapi: "3.1.0", info: { title: "Tidegate", version: "1" } });
}

function describe(key: string, route: Route): RouteConfig {
  const { summary, right, query = z.object(), body, answer, status = 200 } = route;
  const [method = "", path = ""] = key.split(" ");
  const parameter = /\{(\w+)\}/.exec(path)?.[1];
  const project = z.string().optional().describe("Needed only for a name that several projects use.");
  const idempotencyKey = z.string().max(255).optional().describe("A request repeated with its key is done once.");
  const bytes = { schema: { type: "string", format: "binary" } } as const;
  return {
    method: method.toLowerCase() as RouteConfig["method"],
    path,
    operationId: key.toLowerCase().replace(/\W+(v1\/)?(\w?)/g, (_all, _v1, letter: string) => letter.toUpperCase()),
    summary,
    description: right === null ? "Any token will do." : `Needs the right to \`${rightsFor(route).join("` or `")}\`.`,
    security: [{ token: [] }],
    "x-right": right,
    ...(route.forRunners && { "x-for-runners": true }),
    request: {
      query: query.extend({ project }),
      ...(parameter && { params: z.object({ [parameter]: z.string() }) }),
      ...((right === "operate" || right === "send") && { headers: z.object({ "Idempotency-Key": idempotencyKey }) }),
      ...(body && {
        body: {
          description: `At most ${sizeInWords(bodyLimitKiB(route))}.`,
          required: body === "file" || !body.safeParse({}).success,
          content: body === "file" ? { "application/octet-stream": bytes } : { "application/json": { schema: body } },
        },
      }),
    },
    responses: {
      [status]: {
        description: summary,
        content:
          typeof answer === "string"
            ? { [answer]: { schema: { type: "string" } } }
            : { "application/json": { schema: answer } },
      },
      ...PROBLEMS,
    },
  };
}
