// Single sign-on. The session itself is in a cookie that scripts cannot read.
import { useQuery } from "@tanstack/react-query";
import type { SignInOptions } from "../../api/contract.ts";
import { request } from "./request.ts";
import { token } from "./token.ts";

/** `null` if the server takes only tokens, and `undefined` until that is known. */
export function useLoginUrl(): string | null | undefined {
  const { data, isError } = useQuery<SignInOptions>({
    queryKey: ["/auth/options"],
    queryFn: async () => (await request("/auth/options", {})).json(),
  });
  return isError ? null : data?.loginUrl;
}

export function beginSignIn(loginUrl: string): void {
  // A token that was refused would otherwise be sent in place of the cookie.
  if (token.get() !== null) token.set(null);
  location.assign(`${loginUrl}?${new URLSearchParams({ next: location.pathname + location.search })}`);
}

export async function signOut(): Promise<void> {
  if (token.get() === null) {
    await request("/auth/logout", { method: "POST" });
    location.assign("/");
  }
  token.set(null);
}
