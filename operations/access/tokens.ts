import { hash as hashOnce, randomBytes } from "node:crypto";
import type { AuditEntry } from "../../rules/ledger/records.ts";
import { durationSchema } from "../../rules/manifest/duration.ts";
import type { JsonObject } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";
import { allTokens, insertToken, markRevoked, type StoredToken, tokenWithHash } from "../../store/tokens.ts";
import { mapPage, sortedPage } from "../queries/paging.ts";
import type { Page, Paging } from "../queries/shapes/common.ts";
import { iso } from "../queries/views.ts";
import type { Services } from "../runtime/services.ts";
import { folderPath, NO_LIMITS, type Principal } from "./caller.ts";
import type { Role, TokenRequest, TokenTerms, TokenView } from "./shapes.ts";

/** How long a revoked token can go on working. */
const REMEMBERED_MS = 1000;
const MAX_REMEMBERED = 10_000;

/** Who it stands for, or a sentence that says why it stands for nobody. */
export type Authenticate = (secret: string) => Promise<Principal | string>;

// Secrets are 256 random bits, so a fast hash is enough.
const hashOf = (secret: string): string => hashOnce("sha256", secret, "hex");

export function authenticator({ store }: Services, adminToken: string | undefined): Authenticate {
  const adminHash = adminToken ? hashOf(adminToken) : undefined;
  const admin = holding({ name: "admin", owner: "admin", role: "admin", expiresAt: null, ...NO_LIMITS });
  const remembered = new Map<string, Promise<Principal | string>>();
  let since = 0;
  return async (secret) => {
    const hash = hashOf(secret);
    if (hash === adminHash) return admin;
    if (performance.now() - since > REMEMBERED_MS || remembered.size >= MAX_REMEMBERED) {
      remembered.clear();
      since = performance.now();
    }
    const caller = remembered.get(hash) ?? tokenWithHash(store.sql, hash).then(principalOf);
    remembered.set(hash, caller);
    return caller;
  };
}

function principalOf(token: StoredToken | undefined): Principal | string {
  if (!token) return "The token is not known.";
  if (token.revokedAt !== null) return `Token "${token.name}" was revoked at ${iso(token.revokedAt)}.`;
  if (token.expiresAt !== null && token.expiresAt <= Date.now())
    return `Token "${token.name}" expired at ${iso(token.expiresAt)}.`;
  return holding(termsOf(token));
}

function holding({ name, owner, expiresAt, ...permit }: TokenTerms): Principal {
  return { kind: "token", name, owner, groups: [], expiresAt, permits: [{ ...NO_LIMITS, ...permit }] };
}

export async function createToken(
  { store }: Services,
  actor: string,
  request: TokenRequest,
): Promise<TokenView & { secret: string }> {
  const { name, role, owner = name, projects = null, events = null, expiresIn } = request;
  const folders = request.folders?.map(folderPath) ?? null;
  refuseSenselessLimits(request);
  const secret = `tg_${randomBytes(32).toString("base64url")}`;
  const createdAt = Date.now();
  const expiresAt = expiresIn === undefined ? null : createdAt + durationGiven(expiresIn, "expiresIn");
  const token = {
    ...{ hash: hashOf(secret), name, role, owner, projects, folders, events },
    ...{ expiresAt, createdBy: actor, createdAt, revokedAt: null },
  };
  if (await insertToken(store.sql, token, entry(actor, "create-token", name, termsOf(token))))
    return { ...tokenView(token), secret };
  throw new Refusal("conflict", `There is a token "${name}" already.`, {
    field: "name",
    fix: "Choose another name, or revoke that one first.",
  });
}

export async function revokeToken({ store }: Services, actor: string, name: string): Promise<TokenView> {
  const token = await markRevoked(store.sql, name, entry(actor, "revoke-token", name, {}));
  if (token) return tokenView(token);
  throw new Refusal("not-found", `There is no token "${name}".`, { fix: "`tidegate token list` lists them." });
}

export async function listTokens({ store }: Services, paging: Paging): Promise<Page<TokenView>> {
  return mapPage(
    sortedPage(await allTokens(store.sql), paging, ({ name, createdAt }) => [name, createdAt]),
    tokenView,
  );
}

export function durationGiven(text: string, field: string): number {
  const { data, error } = durationSchema.safeParse(text);
  if (data !== undefined) return data;
  throw new Refusal("invalid", `${field} ${error?.issues[0]?.message}`, { field });
}

function refuseSenselessLimits({ role, projects, folders, events }: TokenRequest): void {
  const refuse = (field: string, message: string, fix: string): never => {
    throw new Refusal("invalid", message, { field, fix });
  };
  if (role === "admin" && (projects || folders || events))
    refuse("role", "An admin cannot be limited, since it can make any token.", "Use the role operator or deployer.");
  if (role === "sender" && !events) refuse("events", "A sender needs the events that it may send.", "Name them.");
  if (events && (role === "viewer" || role === "deployer"))
    refuse("events", `A ${role} sends no events.`, "Leave them out, or use the role sender.");
  if (folders?.some((folder) => folderPath(folder) === ""))
    refuse("folders", "The top folder holds every task, so it is no limit.", "Name a folder under definitions/.");
}

/** Tokens belong to no project. */
function entry(actor: string, action: string, subject: string, details: JsonObject): AuditEntry {
  return { at: Date.now(), project: "", actor, action, taskId: null, subject, details };
}

function termsOf({ name, role, owner, projects, folders, events, expiresAt }: StoredToken): TokenTerms {
  return { name, role: role as Role, owner, projects, folders, events, expiresAt: iso(expiresAt) };
}

function tokenView(token: StoredToken): TokenView {
  const { createdBy, createdAt, revokedAt } = token;
  return { ...termsOf(token), createdBy, createdAt: iso(createdAt), revokedAt: iso(revokedAt) };
}
