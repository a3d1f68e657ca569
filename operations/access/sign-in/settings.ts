import { Refusal } from "../../../rules/refusal.ts";
import { durationGiven } from "../tokens.ts";

/** Browsers keep no cookie for longer. */
const MAX_LIFETIME_MS = 400 * 86_400_000;

export interface SignInSettings {
  issuer: URL;
  clientId: string;
  /** A public client has none, and relies on PKCE. */
  clientSecret: string | undefined;
  /** The origin at which people reach the console. */
  origin: string;
  /** By default, those of the usual ones that the provider has. */
  scopes: string | undefined;
  nameClaim: string;
  groupsClaim: string;
  lifetimeMs: number;
  /** How long the provider's word on a person holds. */
  recheckMs: number;
}

/** `undefined` if single sign-on is not set up. */
export function signInSettings(env: NodeJS.ProcessEnv): SignInSettings | undefined {
  const read = (name: string): string | undefined => env[name]?.trim() || undefined;
  const begun = Object.keys(env).find((name) => name.startsWith("TIDEGATE_OIDC_") && read(name));
  if (!begun) return undefined;
  const required = (name: string): string => {
    const value = read(name);
    if (value) return value;
    throw new Refusal("invalid", `${begun} is set, but ${name} is not.`, {
      fix: "Single sign-on needs TIDEGATE_OIDC_ISSUER, TIDEGATE_OIDC_CLIENT_ID and TIDEGATE_PUBLIC_URL.",
    });
  };
  const duration = (name: string, otherwise: string): number => durationGiven(read(name) ?? otherwise, name);
  const address = (name: string): URL => safeUrl(name, required(name));
  const settings = {
    issuer: address("TIDEGATE_OIDC_ISSUER"),
    clientId: required("TIDEGATE_OIDC_CLIENT_ID"),
    clientSecret: read("TIDEGATE_OIDC_CLIENT_SECRET"),
    origin: address("TIDEGATE_PUBLIC_URL").origin,
    scopes: read("TIDEGATE_OIDC_SCOPES")?.replace(/[\s,]+/g, " "),
    nameClaim: read("TIDEGATE_OIDC_NAME_CLAIM") ?? "email",
    groupsClaim: read("TIDEGATE_OIDC_GROUPS_CLAIM") ?? "groups",
    lifetimeMs: duration("TIDEGATE_OIDC_SESSION_LIFETIME", "12h"),
    recheckMs: duration("TIDEGATE_OIDC_RECHECK_EVERY", "5m"),
  };
  if (settings.scopes?.split(" ").includes("openid") === false)
    throw new Refusal("invalid", "TIDEGATE_OIDC_SCOPES lacks openid.", { fix: 'Write it as in "openid email".' });
  if (settings.lifetimeMs > MAX_LIFETIME_MS)
    throw new Refusal("invalid", "TIDEGATE_OIDC_SESSION_LIFETIME is over 400 days.");
  return settings;
}

/** Codes and cookies must not cross a network in the clear. */
function safeUrl(name: string, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url?.hostname ?? "");
  if (url && (url.protocol === "https:" || (url.protocol === "http:" && isLoopback))) return url;
  throw new Refusal("invalid", `${name} is not an https:// address.`, {
    fix: "Single sign-on allows http:// only for localhost.",
  });
}
