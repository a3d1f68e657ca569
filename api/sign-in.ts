// The routes under /auth, by which a browser or `tidegate login` gets a session. They need no token.
import { type Context, Hono } from "hono";
import { html } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { z } from "zod";
import { CALLBACK_PATH, type Provider } from "../operations/access/sign-in/provider.ts";
import * as sessions from "../operations/access/sign-in/sessions.ts";
import type { Services } from "../operations/runtime/services.ts";
import { Refusal } from "../rules/refusal.ts";
import { bytesOf, type Env } from "./context.ts";
import type { SignInOptions } from "./contract.ts";
import { readCookie, secretOf, writeCookie } from "./credentials.ts";
import { API_HEADERS, parsed, STATUS_OF } from "./problems.ts";
import { jsonValue } from "./read-request.ts";

const SIGN_IN_MS = 600_000;
/** With the rest of a sign-in's cookie, and escaped, it must fit in 4 KiB. */
const MAX_NEXT_LENGTH = 1000;

const random = z.string().regex(/^[\w-]{43,128}$/, "must be 43 to 128 letters, digits, - or _");
/** Where a sign-in ends: at a page of the console, or at the port on which `tidegate login` listens. */
const destination = z.object({
  next: z.string().optional(),
  port: z.coerce.number().int().min(1024).max(65_535).optional(),
  challenge: random.optional(),
});
const begun = destination.extend({ state: random, nonce: random, verifier: random });
const redemption = z.strictObject({ code: random, verifier: random });

export function signInRoutes(services: Services, provider: Provider | undefined): Hono<Env> {
  const app = new Hono<Env>();
  const origin = provider?.settings.origin;
  app.use("/auth/*", (context, next) => {
    for (const [name, value] of Object.entries(API_HEADERS)) context.header(name, value);
    context.header("referrer-policy", "no-referrer");
    return next();
  });
  // The cookies belong to the public address, so a sign-in must begin there.
  app.get("/auth/options", (context) =>
    context.json<SignInOptions>({ loginUrl: origin === undefined ? null : `${origin}/auth/login` }),
  );
  app.post("/auth/logout", async (context) => {
    const secret = secretOf(context, origin);
    if (secret === undefined) return context.body(null, 204);
    await sessions.endSession(services, secret);
    if (origin !== undefined) writeCookie(context, origin, "session", "", 0);
    return context.body(null, 204);
  });
  if (!provider) return app;

  app.get("/auth/login", (context) => begin(context, provider).catch((error) => failurePage(context, error)));
  app.get(CALLBACK_PATH, (context) =>
    finish(context, services, provider).catch((error) => failurePage(context, error)),
  );
  app.post("/auth/token", async (context) => {
    const { code, verifier } = parsed(redemption, jsonValue(await bytesOf(context, 1)), "The body");
    return context.json(await sessions.redeemLoginCode(services, provider.settings, code, verifier));
  });
  return app;
}

/** All that a sign-in must remember goes in a cookie, so any API process can finish it. */
async function begin(context: Context<Env>, provider: Provider): Promise<Response> {
  const { origin } = provider.settings;
  const { next, port, challenge } = parsed(destination, context.req.query(), "The query");
  if ((port === undefined) !== (challenge === undefined))
    throw new Refusal("invalid", "The link is not whole.", { fix: "Copy all that `tidegate login` printed." });
  const { url, checks } = await provider.begin();
  const remembered = { ...checks, next: ownPage(next, origin), port, challenge };
  writeCookie(context, origin, "sign-in", JSON.stringify(remembered), SIGN_IN_MS);
  return context.redirect(url.href);
}

async function finish(context: Context<Env>, services: Services, provider: Provider): Promise<Response> {
  const { origin, lifetimeMs } = provider.settings;
  const remembered = begunIn(readCookie(context, origin, "sign-in"));
  if (!remembered || remembered.state !== context.req.query("state"))
    throw new Refusal(
      "forbidden",
      "This sign-in was not begun in this browser in the last ten minutes, or a later one has replaced it.",
    );
  writeCookie(context, origin, "sign-in", "", 0);
  const person = await provider.finish(new URL(context.req.url).search, remembered);
  if (remembered.challenge !== undefined) {
    const code = await sessions.issueLoginCode(services, person, remembered.challenge);
    return context.redirect(`http://127.0.0.1:${remembered.port}/?code=${code}`);
  }
  const earlier = readCookie(context, origin, "session");
  if (earlier !== undefined) await sessions.endSession(services, earlier);
  const { secret } = await sessions.startSession(services, provider.settings, person, "console");
  writeCookie(context, origin, "session", secret, lifetimeMs);
  return context.redirect(ownPage(remembered.next, origin));
}

function begunIn(cookie: string | undefined): z.infer<typeof begun> | undefined {
  try {
    return begun.parse(JSON.parse(cookie ?? ""));
  } catch {
    return undefined;
  }
}

/** A link must not be able to send someone who has just signed in to another site. */
function ownPage(next: string | undefined, origin: string): string {
  const url = next !== undefined && URL.canParse(next, origin) ? new URL(next, origin) : undefined;
  const isOwn = url?.href.startsWith(`${origin}/`) && url.href.length <= MAX_NEXT_LENGTH;
  return url && isOwn ? url.href : `${origin}/`;
}

function failurePage(context: Context<Env>, error: unknown): Response | Promise<Response> {
  if (!(error instanceof Refusal)) throw error;
  const page = html`<!doctype html>
<html lang="en"><meta name="color-scheme" content="light dark"><title>Not signed in · Tidegate</title>
<h1>You are not signed in</h1><p>${error.message}</p><p>${error.fix}</p><p><a href="/">Start again</a></p></html>`;
  return context.html(page, STATUS_OF[error.kind] as ContentfulStatusCode);
}
