// The API on a real database, with no socket, no Temporal and no worker: tests end runs and do the workflows' part.

import { expect } from "vitest";
import { type AppOptions, createApp } from "../../api/app.ts";
import { type Route, routes } from "../../api/routes.ts";
import { compile } from "../../definitions/compile/compile.ts";
import { startSession } from "../../operations/access/sign-in/sessions.ts";
import { openServices, type Services } from "../../operations/runtime/services.ts";
import { transact } from "../../operations/runtime/transact.ts";
import { advanceBackfill } from "../../rules/actions/backfill.ts";
import { endRun } from "../../rules/runs/end.ts";
import { judgeWakes } from "../../rules/triggers/judge.ts";
import type { StoreOptions } from "../../store/store.ts";
import { createDatabase } from "./servers.ts";

export const ADMIN = "admin-secret";

async function servicesWithoutTemporal({ databaseUrl, poolSize = 5, clock }: Partial<StoreOptions>): Promise<Services> {
  const settings = { address: "never-contacted.invalid:1", namespace: "default", apiKey: undefined, tls: false };
  const services = await openServices({
    databaseUrl: databaseUrl ?? (await createDatabase()),
    poolSize,
    clock,
    temporal: settings,
  });
  const absent = () => Promise.reject(new Error("These tests have no Temporal."));
  Object.assign(services.temporal, { ensureReachable: absent, call: absent, workersOf: async () => 1 });
  await services.background.close(0);
  return services;
}

/** `folders` puts tasks, by name, in folders. */
export function manifestOf(project, declarations, folders = {}) {
  const { manifest } = compile(declarations, { config: { project } });
  return { ...manifest, tasks: manifest.tasks.map((task) => ({ ...task, folder: folders[task.name] ?? "" })) };
}

function routeOf(method, url): Route | undefined {
  const path = url.split("?")[0];
  return Object.entries(routes).find(([key]) =>
    new RegExp(`^${key.replace(/\{\w+\}/, "[^/]+")}$`).test(`${method} ${path}`),
  )?.[1];
}

export async function openApi(options: AppOptions & Partial<StoreOptions> = {}) {
  const services = await servicesWithoutTemporal(options);
  const app = createApp(services, { adminToken: ADMIN, ...options });

  /** Every answer is checked against its route's schema, and every failure for being a problem document. */
  const as = (token) => {
    const send = async (method, url, body?, headers = {}) => {
      const response = await app.request(url, {
        method,
        headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
        body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
      });
      const text = await response.text();
      const type = response.headers.get("content-type");
      const answer = type?.includes("json") ? JSON.parse(text) : text;
      const schema = routeOf(method, url)?.answer;
      if (!response.ok) {
        expect(type).toBe("application/problem+json");
        expect(answer).toMatchObject({
          status: response.status,
          title: expect.any(String),
          detail: expect.any(String),
        });
      } else if (typeof schema === "object") expect(schema.parse(answer)).toEqual(answer);
      return { status: response.status, headers: response.headers, body: answer };
    };
    const ok = async (...request: Parameters<typeof send>) => {
      const { status, body } = await send(...request);
      expect(status, JSON.stringify(body)).toBeLessThan(300);
      return body;
    };
    return {
      send,
      get: (url) => ok("GET", url),
      post: (url, body?, headers?) => ok("POST", url, body, headers),
      act: (name, body, headers?) => ok("POST", `/v1/actions/${name}`, body, headers),
    };
  };
  const admin = as(ADMIN);

  const judge = () =>
    transact(services, null, (ledger) => {
      for (const id of ledger.catalog.tasks.keys())
        for (const backfill of ledger.backfills.by.running.list(id)) advanceBackfill(ledger, backfill);
      for (const trigger of ledger.catalog.triggers.values()) while (judgeWakes(ledger, trigger));
    });
  const end = async (id, status = "succeeded") => {
    await transact(services, null, (ledger) =>
      endRun(ledger, ledger.run(id), status, status === "failed" ? "boom" : null),
    );
    await judge();
  };

  return {
    ...admin,
    ...{ app, services, as, judge, end },
    deploy: (...given: Parameters<typeof manifestOf>) => admin.post("/v1/deploys", { manifest: manifestOf(...given) }),
    token: async (request) => as((await admin.post("/v1/tokens", request)).secret),
    /** Someone who has signed in, with these grants of their own. No provider is asked about them within the hour. */
    async person(name, { groups = [], grants = [] } = {}) {
      for (const grant of grants) await admin.post("/v1/grants", { person: name, ...grant });
      const terms = { lifetimeMs: 3_600_000, recheckMs: 3_600_000 };
      const { secret } = await startSession(services, terms, { name, groups, credentials: {} }, "a test");
      return { ...as(secret), secret };
    },
    /** Lets every run succeed, until none is running. Gives them in the order in which they ran. */
    async drain() {
      const ran = [];
      await judge();
      for (;;) {
        const { items } = await admin.get("/v1/runs?status=running&order=asc");
        if (items.length === 0) return ran;
        for (const { id, task, period, number } of items) {
          ran.push(`${task} ${period} #${number}`);
          await end(id);
        }
      }
    },
    close: () => services.close(),
  };
}
