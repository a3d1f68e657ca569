import { durationSchema } from "../../rules/manifest/duration.ts";
import { Refusal } from "../../rules/refusal.ts";
import { allTokens, insertToken, markRevoked, type StoredToken, tokenWithHash } from "../../store/tokens.ts";
import { mapPage, sortedPage } from "../queries/paging.ts";
import type { Page, Paging } from "../queries/shapes/common.ts";
import { iso } from "../queries/views.ts";
import type { Services } from "../runtime/services.ts";
import { accessEntry } from "./audit-entry.ts";
import { folderPath, NO_LIMITS, type Principal } from "./caller.ts";
import { hashOf, newSecret } from "./secrets.ts";
import type { Role, TokenRequest, TokenTerms, TokenView } from "./shapes.ts";

/** What the server's own TIDEGATE_TOKEN stands for. */
export const ADMIN: Principal = holding({
  name: "admin",
  owner: "admin",
  role: "admin",
  expiresAt: null,
  ...NO_LIMITS,
});

export async function tokenPrincipal({ store }: Services, hash: string): Promise<Principal | string> {
  const token = await tokenWithHash(store.sql, hash);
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
  const secret = newSecret("tg_");
  const createdAt = Date.now();
  const expiresAt = expiresIn === undefined ? null : createdAt + durationGiven(expiresIn, "expiresIn");
  const token = {
    ...{ hash: hashOf(secret), name, role, owner, projects, folders, events },
    ...{ expiresAt, createdBy: actor, createdAt, revokedAt: null },
  };
  if (await insertToken(store.sql, token, accessEntry(actor, "create-token", name, termsOf(token), request.reason)))
    return { ...tokenView(token), secret };
  throw new Refusal("conflict", `There is a token "${name}" already.`, {
    field: "name",
    fix: "Choose another name, or revoke that one first.",
  });
}

export async function revokeToken(
  { store }: Services,
  actor: string,
  name: string,
  reason?: string,
): Promise<TokenView> {
  const token = await markRevoked(store.sql, name, accessEntry(actor, "revoke-token", name, {}, reason));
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
  if (events && (role === "viewer" || role === "runner" || role === "deployer"))
    refuse("events", `A ${role} sends no events.`, "Leave them out, or use the role sender.");
  if (folders?.some((folder) => folderPath(folder) === ""))
    refuse("folders", "The top folder holds every task, so it is no limit.", "Name a folder under definitions/.");
}

function termsOf({ name, role, owner, projects, folders, events, expiresAt }: StoredToken): TokenTerms {
  return { name, role: role as Role, owner, projects, folders, events, expiresAt: iso(expiresAt) };
}

function tokenView(token: StoredToken): TokenView {
  const { createdBy, createdAt, revokedAt } = token;
  return { ...termsOf(token), createdBy, createdAt: iso(createdAt), revokedAt: iso(revokedAt) };
}
