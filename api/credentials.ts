// Finds the secret that a request carries: a bearer token, or the console's cookie.

import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { isSessionSecret } from "../operations/access/sign-in/sessions.ts";
import { Refusal } from "../rules/refusal.ts";
import { type Env, headerOf } from "./context.ts";

type CookieName = "session" | "sign-in";

export function bearerOf(context: Context<Env>): string | undefined {
  return /^Bearer +(\S+) *$/i.exec(headerOf(context, "authorization") ?? "")?.[1];
}

/** `origin` is the console's, and `undefined` without single sign-on. */
export function secretOf(context: Context<Env>, origin: string | undefined): string | undefined {
  if (origin === undefined || headerOf(context, "authorization") !== undefined) return bearerOf(context);
  const secret = readCookie(context, origin, "session");
  if (secret === undefined || !isSessionSecret(secret)) return undefined;
  if (!["GET", "HEAD"].includes(context.req.method)) refuseIfForged(context, origin);
  return secret;
}

/**
 * A browser adds the cookie whichever page asks, and SameSite does not tell sibling hosts apart. But another origin's
 * page can add a header only if CORS allows it, which this server never does.
 */
function refuseIfForged(context: Context<Env>, origin: string): void {
  if (headerOf(context, "x-tidegate-console") !== undefined && (headerOf(context, "origin") ?? origin) === origin)
    return;
  throw new Refusal("forbidden", "The request has the console's cookie, but did not come from the console.", {
    fix: `Open the console at ${origin}. A program sends \`Authorization: Bearer TOKEN\`.`,
  });
}

export function readCookie(context: Context<Env>, origin: string, name: CookieName): string | undefined {
  return getCookie(context, fullName(origin, name));
}

/** A lifetime of 0 removes it. Lax, because the browser comes back from the provider's site. */
export function writeCookie(
  context: Context<Env>,
  origin: string,
  name: CookieName,
  value: string,
  lifetimeMs: number,
): void {
  setCookie(context, fullName(origin, name), value, {
    path: "/",
    httpOnly: true,
    sameSite: "Lax",
    secure: origin.startsWith("https:"),
    maxAge: Math.ceil(lifetimeMs / 1000),
  });
}

/** With that prefix, browsers let no other host of the domain set the cookie. */
function fullName(origin: string, name: CookieName): string {
  return `${origin.startsWith("https:") ? "__Host-" : ""}tidegate-${name}`;
}
