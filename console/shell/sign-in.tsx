import type { ReactNode } from "react";
import { token } from "../client/token.ts";
import { Failure } from "../design/loaded.tsx";
import { Brand } from "./brand.tsx";

export function SignIn({ refusal }: { refusal?: string }): ReactNode {
  return (
    <main className="sign-in">
      <title>Sign in · Tidegate</title>
      <form className="panel stack" action={(form) => token.set(String(form.get("token")).trim())}>
        <Brand />
        <h1>Sign in</h1>
        {refusal && <Failure error={new Error(refusal)} />}
        <label className="field">
          <span>Token</span>
          <input
            name="token"
            type="password"
            autoComplete="off"
            pattern="\s*[!-~]+\s*"
            title="A token has only ASCII characters, and no spaces."
            required
            ref={(input) => input?.focus()}
          />
        </label>
        <button type="submit" className="primary">
          Sign in
        </button>
        <p className="muted">
          <code>tidegate token create</code> makes a token. <code>tidegate dev</code> prints a link that signs you in.
        </p>
      </form>
    </main>
  );
}
