import { expect, test } from "vitest";
import { signInSettings } from "./settings.ts";

const whole = {
  TIDEGATE_PUBLIC_URL: "https://tidegate.example.com/",
  TIDEGATE_OIDC_ISSUER: "https://login.example.com",
  TIDEGATE_OIDC_CLIENT_ID: "tidegate",
};

test("single sign-on is off until one of its variables has a value", () => {
  expect(signInSettings({ TIDEGATE_PUBLIC_URL: "http://example.com", TIDEGATE_OIDC_ISSUER: " " })).toBeUndefined();
  expect(signInSettings(whole)).toMatchObject({ origin: "https://tidegate.example.com", recheckMs: 300_000 });
});

test.each([
  [{ TIDEGATE_OIDC_ISSUER: "" }, "TIDEGATE_OIDC_ISSUER is not"],
  [{ TIDEGATE_PUBLIC_URL: "" }, "TIDEGATE_PUBLIC_URL is not"],
  [{ TIDEGATE_PUBLIC_URL: "http://tidegate.example.com" }, "not an https:// address"],
  [{ TIDEGATE_OIDC_ISSUER: "http://127.0.0.1.example.com" }, "not an https:// address"],
  [{ TIDEGATE_OIDC_SCOPES: "email, groups" }, "lacks openid"],
  [{ TIDEGATE_OIDC_RECHECK_EVERY: "often" }, "TIDEGATE_OIDC_RECHECK_EVERY"],
  [{ TIDEGATE_OIDC_SESSION_LIFETIME: "401d" }, "over 400 days"],
])("%j is refused", (change, message) => {
  expect(() => signInSettings({ ...whole, ...change })).toThrow(message);
});
