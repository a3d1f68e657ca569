import type { ReactNode } from "react";
import { beginSignIn, useLoginUrl } from "../client/session.ts";
import { token } from "../client/token.ts";
import type { Me } from "../client/types.ts";
import { Failure } from "../design/loaded.tsx";
import { Toast } from "../design/toast.tsx";
import { Brand } from "./brand.tsx";
import { SignOut } from "./sign-out.tsx";

const focus = (element: HTMLElement | null): void => element?.focus();

export function SignIn({ refusal }: { refusal?: string | undefined }): ReactNode {
  const loginUrl = useLoginUrl();
  if (loginUrl === undefined) return null;
  return (
    <main className="sign-in">
      <title>Sign in · Tidegate</title>
      <form className="panel stack" action={(form) => token.set(String(form.get("token")).trim())}>
        <Brand />
        <h1>Sign in</h1>
        {refusal && <Failure error={new Error(refusal)} />}
        {loginUrl && (
          <button type="button" className="primary" onClick={() => beginSignIn(loginUrl)} ref={focus}>
            Sign in with single sign-on
          </button>
        )}
        <label className="field">
          <span>Token</span>
          <input
            name="token"
            type="password"
            autoComplete="off"
            pattern="\s*[!-~]+\s*"
            title="A token has only ASCII characters, and no spaces."
            required
            ref={loginUrl ? undefined : focus}
          />
        </label>
        <button type="submit" className={loginUrl ? undefined : "primary"}>
          {loginUrl ? "Use the token" : "Sign in"}
        </button>
        <p className="muted">
          <code>tidegate token create</code> makes a token. <code>tidegate dev</code> prints a link that signs you in.
        </p>
      </form>
    </main>
  );
}

export function NoGrant({ me: { name, groups } }: { me: Me }): ReactNode {
  return (
    <main className="sign-in">
      <title>No access · Tidegate</title>
      <div className="panel stack">
        <Brand />
        <h1>You have no access yet</h1>
        <p>Ask an admin to grant a role to you, or to one of your groups.</p>
        <p className="muted">Your groups: {groups.join(", ") || "none"}.</p>
        <div className="account">
          <strong>{name}</strong>
          <SignOut />
        </div>
      </div>
      <Toast />
    </main>
  );
}
