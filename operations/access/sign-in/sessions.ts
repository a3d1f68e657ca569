// A session is a secret that stands for a person for as long as the provider goes on vouching for them.
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../../rules/refusal.ts";
import { appendAudit } from "../../../store/audit.ts";
import * as stored from "../../../store/sessions.ts";
import { iso } from "../../queries/views.ts";
import type { Services } from "../../runtime/services.ts";
import { accessEntry } from "../audit-entry.ts";
import type { Principal } from "../caller.ts";
import { permitsOf } from "../grants.ts";
import { hashOf, newSecret, seal, unseal } from "../secrets.ts";
import type { Credentials, Person, Provider } from "./provider.ts";
import type { SignInSettings } from "./settings.ts";

const PREFIX = "tgs_";
const CODE_LIFETIME_MS = 60_000;
/** Longer than all the calls of one check can take. */
const CLAIM_MS = 60_000;
const CLAIM_WAIT_MS = 15_000;
const CLAIM_POLL_MS = 100;

type Terms = Pick<SignInSettings, "lifetimeMs" | "recheckMs">;

export interface Session {
  secret: string;
  name: string;
  expiresAt: string;
}

export function isSessionSecret(secret: string): boolean {
  return secret.startsWith(PREFIX);
}

export async function startSession(services: Services, terms: Terms, person: Person, from: string): Promise<Session> {
  const secret = newSecret(PREFIX);
  const { name, expiresAt } = await keep(services, secret, terms, person);
  await appendAudit(services.store.sql, accessEntry(name, "sign-in", name, { from }));
  return { secret, name, expiresAt: iso(expiresAt) };
}

export async function endSession({ store }: Services, secret: string): Promise<void> {
  const session = await stored.deleteSession(store.sql, hashOf(secret));
  if (session) await appendAudit(store.sql, accessEntry(session.name, "sign-out", session.name, {}));
}

/** A code for the browser to carry to `tidegate login`. It is of use only with the verifier behind `challenge`. */
export async function issueLoginCode(services: Services, person: Person, challenge: string): Promise<string> {
  const code = newSecret("");
  await keep(services, codeSecret(code, challenge), { lifetimeMs: CODE_LIFETIME_MS, recheckMs: 0 }, person);
  return code;
}

/** A code works once. */
export async function redeemLoginCode(
  services: Services,
  terms: Terms,
  code: string,
  verifier: string,
): Promise<Session> {
  const secret = codeSecret(code, hash("sha256", verifier, "base64url"));
  const found = await stored.deleteSession(services.store.sql, hashOf(secret));
  if (!found || found.expiresAt <= Date.now())
    throw new Refusal("forbidden", "That code is used, has expired, or is for another `tidegate login`.");
  const person = { name: found.name, groups: found.groups, credentials: unseal<Credentials>(secret, found.sealed) };
  return startSession(services, terms, person, "command line");
}

/** It lacks a session's prefix, so no request can present it as one. */
function codeSecret(code: string, challenge: string): string {
  return `code ${code} ${challenge}`;
}

async function keep({ store }: Services, secret: string, terms: Terms, person: Person): Promise<stored.StoredSession> {
  const { name, groups, credentials } = person;
  const times = { checkAt: Date.now() + terms.recheckMs, expiresAt: Date.now() + terms.lifetimeMs };
  const session = { hash: hashOf(secret), name, groups, sealed: seal(secret, credentials), ...times };
  await stored.insertSession(store.sql, session);
  return session;
}

export async function sessionPrincipal(
  services: Services,
  provider: Provider | undefined,
  secret: string,
): Promise<Principal | string> {
  const session = await currentSession(services, provider, secret);
  if (typeof session === "string") return session;
  const { name, groups, expiresAt } = session;
  const permits = await permitsOf(services, name, groups);
  return { kind: "person", name, owner: name, groups, permits, expiresAt: iso(expiresAt) };
}

async function currentSession(
  services: Services,
  provider: Provider | undefined,
  secret: string,
): Promise<stored.StoredSession | string> {
  const { sql } = services.store;
  const askedAt = Date.now();
  while (Date.now() - askedAt < CLAIM_WAIT_MS) {
    const session = await stored.sessionWithHash(sql, hashOf(secret));
    if (!session) return "The session has ended.";
    if (session.expiresAt <= Date.now()) return `The session expired at ${iso(session.expiresAt)}.`;
    if (session.checkAt > askedAt) return session;
    if (!provider) return "The session has ended, since this server has no single sign-on.";
    // A provider may take a refresh token that is used twice for a stolen one, so only one request may ask.
    if (await stored.claimCheck(sql, session, CLAIM_MS)) return recheck(services, provider, secret, session);
    await sleep(CLAIM_POLL_MS);
  }
  throw new Refusal("unavailable", "The sign-in provider is slow to answer.", { fix: "Try again shortly." });
}

async function recheck(
  { store, log }: Services,
  provider: Provider,
  secret: string,
  session: stored.StoredSession,
): Promise<stored.StoredSession | string> {
  let latest = session;
  try {
    const refreshed = await provider.refresh(unseal<Credentials>(secret, session.sealed));
    latest = { ...session, sealed: seal(secret, refreshed) };
    const { name, groups, credentials } = await provider.describe(refreshed);
    if (name !== session.name) throw new Refusal("forbidden", "The provider now knows you by another name.");
    latest = {
      ...session,
      groups,
      sealed: seal(secret, credentials),
      checkAt: Date.now() + provider.settings.recheckMs,
    };
    return latest;
  } catch (error) {
    // An outage lets nobody in, and signs nobody out.
    if (!(error instanceof Refusal) || error.kind !== "forbidden") throw error;
    await stored.deleteSession(store.sql, session.hash);
    log("info", "A session has ended.", { name: session.name, cause: error.message });
    return `The session has ended. ${error.message}`;
  } finally {
    await stored.finishCheck(store.sql, latest);
  }
}
