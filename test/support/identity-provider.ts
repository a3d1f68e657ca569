import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

export interface IdentityProvider {
  configUrl: string;
  /** A signed token with these claims. */
  token(claims: object): string;
  close(): void;
}

/** As much of OpenID Connect as a server needs to check tokens. */
export async function startIdentityProvider(): Promise<IdentityProvider> {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const header = { alg: "RS256", kid: "only" };
  const server = createServer((request, response) => {
    const keys = { keys: [{ ...publicKey.export({ format: "jwk" }), ...header }] };
    response.end(JSON.stringify(request.url === "/keys" ? keys : { issuer, jwks_uri: `${issuer}/keys` }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    configUrl: `${issuer}/.well-known/openid-configuration`,
    token(claims) {
      const parts = [header, { iss: issuer, ...claims }];
      const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
      return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
    },
    close: () => void server.close(),
  };
}
