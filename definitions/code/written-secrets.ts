// Whoever may see a task may read its code, so what looks like a secret is taken out before the code is stored.
import { createHash } from "node:crypto";

const HIDDEN = "[redacted]";
const NAME =
  /(?:password|passwd|passphrase|pwd|(?<!by|com)pass|secret|token|credentials?|(?:api|access|private|secret)[_-]?key|authorization)/
    .source;
const ASSIGNED = /["']?\]?\s{0,20}(?::\s{0,20}string\s{0,20})?[:=]\s{0,20}/.source;
/** As in `process.env.TOKEN ?? "…"`. */
const FALLBACK = /(?:[\w.]{1,100}\s{0,20}(?:\?\?|\|\|)\s{0,20})?/.source;
const QUOTED = new RegExp(`(${NAME}${ASSIGNED}${FALLBACK})(["'\`])((?:\\\\.|(?!\\2)[^\\\\])+)\\2`, "gi");
/** As in `secrets: { API_KEY: "MODEL_STORE_KEY" }`, or a script's `"$TOKEN"`. */
const VARIABLE = /^(?:[A-Z]+(?:_[A-Z]+)+|\$\w+|\$\{[\w.]+\})$/;

/** The first group of each is what comes before the secret. */
const AFTER_PREFIX = [
  // The password in a URL.
  /(:\/\/[^\s:/@"'`]{0,200}:)[^\s/@"'`]{1,500}(?=@)/g,
  // A connection string, a URL's query or a script's variable.
  new RegExp(`(${NAME}=)[^\\s"'\`$&;,(){}[\\]<>=]{4,500}={0,2}(?=[\\s"'\`&;]|$)`, "gi"),
  /(\bBearer )(?=[\w.~+/-]{0,100}\d)[\w.~+/=-]{6,}/g,
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[\s\S]{1,10000}?(?=-----END)/g,
  /(hooks\.slack\.com\/services\/)[\w/]+/g,
];

export function withoutSecrets(code: string): string {
  const unquoted = code.replace(QUOTED, (whole, before, quote, text) =>
    VARIABLE.test(text) ? whole : `${before}${quote}${HIDDEN}${quote}`,
  );
  return AFTER_PREFIX.reduce((text, pattern) => text.replace(pattern, `$1${HIDDEN}`), unquoted);
}

/** A node's source is part of its task's version, so a hash stands in for what is taken out. */
export function nodeSourceWithoutSecrets(source: string): string {
  const shown = withoutSecrets(source);
  if (shown === source) return source;
  const hash = createHash("sha256").update(source).digest("hex").slice(0, 8);
  return `${shown.trimEnd()}\n# hash, with the redacted text: ${hash}`;
}
