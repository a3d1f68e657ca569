// The OpenID Connect provider. Only this file talks to it.
import * as oidc from "openid-client";
import { Refusal } from "../../../rules/refusal.ts";
import { causeOf, type Log } from "../../runtime/log.ts";
import { type Claims, groupsIn, nameIn } from "./claims.ts";
import type { SignInSettings } from "./settings.ts";

export const CALLBACK_PATH = "/auth/callback";
const TIMEOUT_SECONDS = 10;
const METADATA_KEPT_MS = 60_000;
/** Asked for only where the provider lists them, since some refuse a scope that they do not know. */
const OPTIONAL_SCOPES = ["groups", "offline_access"];

/** What ties the provider's answer to the browser that asked. */
export interface Checks {
  state: string;
  nonce: string;
  verifier: string;
}

/** What it takes to ask about a person again. */
export interface Credentials {
  subject: string;
  accessToken: string;
  refreshToken: string | undefined;
  /** Of the newest ID token, without what the UserInfo endpoint also gives. */
  idClaims: Claims & { exp: number };
}

export interface Person {
  name: string;
  groups: string[];
  credentials: Credentials;
}

/** A method refuses as `forbidden` if the provider says no, and as `unavailable` if it says nothing of use. */
export class Provider {
  readonly settings: SignInSettings;
  readonly #log: Log;
  #metadata: { value: Promise<oidc.ServerMetadata>; until: number } | undefined;

  constructor(settings: SignInSettings, log: Log) {
    this.settings = settings;
    this.#log = log;
  }

  /** Where to send the browser. */
  begin(): Promise<{ url: URL; checks: Checks }> {
    const checks = { state: oidc.randomState(), nonce: oidc.randomNonce(), verifier: oidc.randomPKCECodeVerifier() };
    return this.#ask(async (client) => {
      const offered = OPTIONAL_SCOPES.filter((scope) => client.serverMetadata().scopes_supported?.includes(scope));
      const url = oidc.buildAuthorizationUrl(client, {
        redirect_uri: this.settings.origin + CALLBACK_PATH,
        scope: this.settings.scopes ?? ["openid", "email", "profile", ...offered].join(" "),
        state: checks.state,
        nonce: checks.nonce,
        code_challenge: await oidc.calculatePKCECodeChallenge(checks.verifier),
        code_challenge_method: "S256",
      });
      return { url, checks };
    });
  }

  /** `search` is the query that the browser came back with. */
  finish(search: string, { state, nonce, verifier }: Checks): Promise<Person> {
    return this.#ask(async (client) => {
      const url = new URL(this.settings.origin + CALLBACK_PATH + search);
      const expected = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const tokens = await oidc.authorizationCodeGrant(client, url, expected);
      // With a nonce to expect, the library has refused an answer that lacks an ID token.
      const idClaims = tokens.claims() as oidc.IDToken;
      const { access_token: accessToken, refresh_token: refreshToken } = tokens;
      return this.#describe(client, { subject: idClaims.sub, accessToken, refreshToken, idClaims });
    });
  }

  /** The old refresh token may be spent now, so store the result even if `describe` then fails. */
  async refresh(credentials: Credentials): Promise<Credentials> {
    const { subject, refreshToken } = credentials;
    if (refreshToken === undefined) return credentials;
    const tokens = await this.#ask((client) => oidc.refreshTokenGrant(client, refreshToken));
    const idClaims = tokens.claims();
    if (idClaims && idClaims.sub !== subject) throw new Refusal("forbidden", "The provider named another person.");
    return {
      subject,
      accessToken: tokens.access_token,
      refreshToken: tokens.refresh_token ?? refreshToken,
      idClaims: idClaims ?? credentials.idClaims,
    };
  }

  /** The person as the provider knows them now. */
  describe(credentials: Credentials): Promise<Person> {
    return this.#ask((client) => this.#describe(client, credentials));
  }

  async #describe(client: oidc.Configuration, credentials: Credentials): Promise<Person> {
    const { accessToken, subject, idClaims } = credentials;
    const hasUserInfo = client.serverMetadata().userinfo_endpoint !== undefined;
    const info: Claims = hasUserInfo ? await oidc.fetchUserInfo(client, accessToken, subject) : {};
    const { nameClaim, groupsClaim } = this.settings;
    // Some providers put groups only in the ID token. Its word holds until it expires.
    const sources = idClaims.exp * 1000 > Date.now() ? [info, idClaims] : [info];
    if (!sources.some((claims) => nameClaim in claims) && !sources.includes(idClaims))
      throw new Refusal("forbidden", "The provider's ID token has expired.");
    const groups = groupsIn(info, groupsClaim) ?? groupsIn(sources[1], groupsClaim) ?? [];
    // A claim that UserInfo drops later, as some do an empty list of groups, must not live on in the ID token.
    const kept = Object.fromEntries(
      Object.entries(idClaims).filter(([claim]) => claim !== groupsClaim || !info[claim]),
    );
    return {
      name: nameIn(sources, nameClaim),
      groups,
      credentials: { ...credentials, idClaims: { ...kept, exp: idClaims.exp } },
    };
  }

  async #ask<Result>(ask: (client: oidc.Configuration) => Promise<Result>): Promise<Result> {
    try {
      return await ask(await this.#client());
    } catch (error) {
      if (error instanceof Refusal) throw error;
      const code = denialOf(error);
      if (code) throw new Refusal("forbidden", `The provider refused (${code.slice(0, 100)}).`);
      this.#log("warn", "The sign-in provider gave no usable answer.", { error: faultOf(error) });
      throw new Refusal("unavailable", "The sign-in provider gave no usable answer.", {
        fix: "Try again shortly. The server's log has the cause. Tokens work meanwhile.",
      });
    }
  }

  /** A new one each time: a client that is kept goes by its old keys for a minute after the provider rotates them. */
  async #client(): Promise<oidc.Configuration> {
    const { clientId, clientSecret, issuer } = this.settings;
    const metadata = await this.#discover();
    const takesPost = metadata.token_endpoint_auth_methods_supported?.includes("client_secret_basic") === false;
    const withSecret = takesPost ? oidc.ClientSecretPost : oidc.ClientSecretBasic;
    const client = new oidc.Configuration(
      metadata,
      clientId,
      {},
      clientSecret ? withSecret(clientSecret) : oidc.None(),
    );
    client.timeout = TIMEOUT_SECONDS;
    if (issuer.protocol === "http:") oidc.allowInsecureRequests(client);
    oidc.enableNonRepudiationChecks(client);
    return client;
  }

  #discover(): Promise<oidc.ServerMetadata> {
    if (this.#metadata && this.#metadata.until > performance.now()) return this.#metadata.value;
    const { issuer, clientId } = this.settings;
    const options = {
      timeout: TIMEOUT_SECONDS,
      execute: issuer.protocol === "http:" ? [oidc.allowInsecureRequests] : [],
    };
    const value = oidc.discovery(issuer, clientId, undefined, undefined, options).then(
      (client) => client.serverMetadata(),
      (error) => {
        this.#metadata = undefined;
        throw error;
      },
    );
    this.#metadata = { value, until: performance.now() + METADATA_KEPT_MS };
    return value;
  }
}

function faultOf(error: unknown): string {
  const { message } = error as Error;
  if (error instanceof oidc.ResponseBodyError) return `${error.error}: ${error.error_description ?? message}`;
  if (error instanceof oidc.WWWAuthenticateChallengeError) return "It refused the client's id or secret.";
  const response = responseIn(error);
  return response ? `${message}: ${response.status} from ${response.url}` : causeOf(error);
}

/** The provider's code, if the error is its "no" to this person. A wrong client secret is not: it ends no session. */
function denialOf(error: unknown): string | undefined {
  if (error instanceof oidc.AuthorizationResponseError) return error.error;
  if (error instanceof oidc.ResponseBodyError) return error.error === "invalid_grant" ? error.error : undefined;
  if (error instanceof oidc.WWWAuthenticateChallengeError)
    return error.cause.some(({ scheme }) => scheme === "bearer") ? "invalid_token" : undefined;
  // Not every UserInfo endpoint sends a challenge with its 401.
  return responseIn(error)?.status === 401 ? "invalid_token" : undefined;
}

/** Not by `instanceof`: the HTTP server replaces the global `Response` with a class of its own. */
function responseIn(error: unknown): Response | undefined {
  const cause = (error as Error).cause as Response | undefined;
  return typeof cause?.status === "number" ? cause : undefined;
}
