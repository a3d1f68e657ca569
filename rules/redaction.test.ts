import fc from "fast-check";
import { expect, test } from "vitest";
import { redactorOf, spellingsOf } from "./redaction.ts";

const hide = (secret, text) => redactorOf(spellingsOf(secret))(text);

test("a secret is found whatever its characters, as it is, in JSON and in a URL", () => {
  const secrets = fc.string({ minLength: 6 }).filter((secret) => secret.trim() === secret);
  fc.assert(
    fc.property(secrets, (secret) => {
      const forms = [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)];
      expect(hide(secret, forms.join("\n"))).toBe("[redacted]\n[redacted]\n[redacted]");
    }),
    { seed: 4 },
  );
});

test.each([
  ["mysql://etl:50%off@db/sales", "etl 50%off on db/sales", "etl [redacted] on db/sales"],
  ["postgres://etl:hunter22@one:5432,two:5432/dw", "hunter22 on two", "[redacted] on two"],
  ["postgres://db/dw?password=hunter22&sslmode=require", "hunter22 require", "[redacted] require"],
  ["https://api.test/v1?token=0123456789abcdef", "v1 0123456789abcdef", "v1 [redacted]"],
  ["first line of a long key\nsecond line of a long key", "> second line of a long key", "> [redacted]"],
  ["postgres://a:pw@db/dw", "pwd postgres://a:pw@db/dw", "pwd [redacted]"],
])("hides the secret parts of %j", (secret, text, hidden) => {
  expect(hide(secret, text)).toBe(hidden);
});
