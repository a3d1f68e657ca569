import { inspect } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Redactor, shownJson } from "../redaction.ts";
import { partsOf } from "./parts.ts";

const hide = (secret, text) => new Redactor(partsOf(secret)).text(text);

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
  ["host=db password='two words' user=etl", "etl two words", "etl [redacted]"],
  ["Bearer abcd1234", "token abcd1234", "token [redacted]"],
  ['{"type":"account","private_key":"k3y-of-it"}', "account k3y-of-it", "account [redacted]"],
  ["postgres://a:pw@db/dw", "pwd postgres://a:pw@db/dw", "pwd [redacted]"],
])("hides the secret parts of %j", (secret, text, hidden) => {
  expect(hide(secret, text)).toBe(hidden);
});

test.each([
  ["Maple!Otter42", "Maple%21Otter42"],
  ["Maple/Otter 42", "Maple%2fOtter+42"],
  ["Maple/Otter 42", "Maple%252FOtter%252042"],
  ["Maple/Otter42", String.raw`Maple\/Otter42`],
  ["Grün-Otter42", String.raw`Gr\u00fcn-Otter42`],
  ["Grün-Otter42", String.raw`Gr\\u00FCn-Otter42`],
  ["Grün-Otter42", String.raw`Gr\xc3\xbcn-Otter42`],
  ["Grün-Otter42", String.raw`Gr\xfcn-Otter42`],
  ["Grün-Otter42", String.raw`Gr\303\274n-Otter42`],
  ["Otter🦦42", String.raw`Otter\ud83e\udda642`],
  ["Otter's-Maple42", String.raw`Otter'\''s-Maple42`],
  ["Otter's-Maple42", `Otter'"'"'s-Maple42`],
  ["Otter's-Maple42", "Otter''s-Maple42"],
  ["Otter's <Maple>&42", "Otter&#x27;s &lt;Maple&gt;&amp;42"],
  ["Maple $Otter42", String.raw`Maple\ \$Otter42`],
  ["Maple!Otter42", Buffer.from("Maple!Otter42").toString("base64")],
  ["Maple!Otter42", Buffer.from("Maple!Otter42").toString("hex").toUpperCase()],
])("%s is hidden as %s", (secret, spelling) => {
  expect(hide(secret, `a ${spelling} z`)).toBe("a [redacted] z");
});

test.each([13, 80])("a secret of %i bytes is hidden in a printed Buffer", (length) => {
  const secret = "Maple!Otter42".repeat(7).slice(0, length);
  expect(hide(secret, inspect(Buffer.from(secret)))).toMatch(/^<Buffer \[redacted\]( \.\.\. 30 more bytes)?>$/);
});

test("a secret is found within longer base64, in either alphabet", () => {
  const secrets = fc.string({ minLength: 8, unit: "grapheme" }).filter((secret) => secret.trim() === secret);
  fc.assert(
    fc.property(
      fc.string(),
      secrets,
      fc.string(),
      fc.constantFrom("base64", "base64url"),
      (before, secret, after, how) => {
        expect(hide(secret, Buffer.from(before + secret + after).toString(how))).toContain("[redacted]");
      },
    ),
    { seed: 4 },
  );
});

test("the start of a secret that JSON.parse quotes is hidden", () => {
  const secret = "madeup0123456789abcdefghijklmnopqrstuvwxyz";
  expect(() => JSON.parse(secret)).toThrow("madeup");
  try {
    JSON.parse(secret);
  } catch ({ message }) {
    expect(hide(secret, message)).not.toContain("madeup");
  }
});

test("secrets that overlap, and a very long one, are hidden whole", () => {
  expect(new Redactor(["abcdef", "defghi"]).text("1 abcdefghi 2")).toBe("1 [redacted] 2");
  const long = Array.from({ length: 4000 }, (_, index) => `${index}é/`).join("");
  expect(hide(long, long)).toBe("[redacted]");
});

test("the list of secrets found in a value is enough to show it as its worker would", () => {
  const worker = new Redactor(["warehouse", "4711", "absent"]);
  const value = { site: "warehouse-7", warehouse: [4711, 12, null] };
  expect(worker.foundIn(value)).toEqual(["warehouse", "4711"]);
  expect(shownJson(value, worker.foundIn(value))).toEqual({
    site: "[redacted]-7",
    "[redacted]": ["[redacted]", 12, null],
  });
});
