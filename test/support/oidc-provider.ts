// A real OpenID Connect provider on loopback, whose people and keys a test can change.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";
import { onTestFinished } from "vitest";

/** `people` are by login. `origin` is Tidegate's. */
export async function startProvider(origin: string, people: Record<string, object>) {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const client = { client_id: "tidegate", client_secret: randomUUID() };
  // Outside the provider, so that what it has issued outlasts a change of keys.
  const records = new Map();
  const adapter = (model: string) => ({
    upsert: async (id, payload) => void records.set(`${model} ${id}`, payload),
    find: async (id) => records.get(`${model} ${id}`),
    findByUid: async (uid) => [...records.values()].find((each) => each.kind === model && each.uid === uid),
    consume: async (id) => void Object.assign(records.get(`${model} ${id}`), { consumed: Date.now() / 1000 }),
    destroy: async (id) => void records.delete(`${model} ${id}`),
    async revokeByGrantId(grantId) {
      for (const [key, each] of records) if (each.grantId === grantId) records.delete(key);
    },
  });
  const state = { isDown: false, givesRefreshTokens: true, refreshes: 0 };

  const withNewKey = () => {
    const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
    const made = new Provider(issuer, {
      adapter,
      jwks: { keys: [{ ...key, kid: randomUUID() }] },
      clients: [
        { ...client, redirect_uris: [`${origin}/auth/callback`], grant_types: ["authorization_code", "refresh_token"] },
      ],
      claims: { email: ["email", "email_verified"], groups: ["groups"] },
      cookies: { keys: ["only-for-tests"] },
      features: { devInteractions: { enabled: false } },
      pkce: { required: () => true },
      issueRefreshToken: () => state.givesRefreshTokens,
      rotateRefreshToken: true,
      ttl: { AccessToken: 3600, Grant: 3600, IdToken: 3600, Interaction: 3600, RefreshToken: 3600, Session: 3600 },
      findAccount: (_, sub) => people[sub] && { accountId: sub, claims: () => ({ sub, ...people[sub] }) },
    });
    made.on("grant.success", ({ oidc }) => oidc.params.grant_type === "refresh_token" && state.refreshes++);
    return made;
  };
  let provider = withNewKey();

  server.on("request", async (request, response) => {
    const url = new URL(request.url, issuer);
    if (state.isDown) return response.writeHead(503).end();
    if (!url.pathname.startsWith("/interaction/")) return provider.callback()(request, response);
    const accountId = url.searchParams.get("login");
    if (!accountId)
      return response
        .setHeader("content-type", "text/html")
        .end('<form><input name="login" aria-label="Login"></form>');
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId, clientId: client.client_id });
    grant.addOIDCScope(String(params.scope));
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });

  return Object.assign(state, {
    env: {
      TIDEGATE_PUBLIC_URL: origin,
      TIDEGATE_OIDC_ISSUER: issuer,
      TIDEGATE_OIDC_CLIENT_ID: client.client_id,
      TIDEGATE_OIDC_CLIENT_SECRET: client.client_secret,
    },
    /** The old key is withdrawn at once. */
    rotateKey(): void {
      provider = withNewKey();
    },
  });
}
