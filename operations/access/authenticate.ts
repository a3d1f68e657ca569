import type { Services } from "../runtime/services.ts";
import type { Principal } from "./caller.ts";
import { hashOf } from "./secrets.ts";
import type { Provider } from "./sign-in/provider.ts";
import { isSessionSecret, sessionPrincipal } from "./sign-in/sessions.ts";
import { ADMIN, tokenPrincipal } from "./tokens.ts";

/** How long a revoked token or grant, or an ended session, can go on working. */
const REMEMBERED_MS = 1000;
const MAX_REMEMBERED = 10_000;

/** Who a token's or a session's secret stands for, or a sentence that says why it stands for nobody. */
export type Authenticate = (secret: string) => Promise<Principal | string>;

export function authenticator(
  services: Services,
  adminToken: string | undefined,
  provider: Provider | undefined,
): Authenticate {
  const adminHash = adminToken ? hashOf(adminToken) : undefined;
  const remembered = new Map<string, Promise<Principal | string>>();
  let since = 0;
  return async (secret) => {
    const hash = hashOf(secret);
    if (hash === adminHash) return ADMIN;
    if (performance.now() - since > REMEMBERED_MS || remembered.size >= MAX_REMEMBERED) {
      remembered.clear();
      since = performance.now();
    }
    const principal =
      remembered.get(hash) ??
      (isSessionSecret(secret) ? sessionPrincipal(services, provider, secret) : tokenPrincipal(services, hash));
    remembered.set(hash, principal);
    return principal;
  };
}
