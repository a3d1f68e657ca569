/** Hiding anything shorter would garble ordinary text, and the gaps would give the secret away. */
const MIN_SECRET_LENGTH = 4;
/** A line of a secret, or a value in its URL's query, is often an ordinary word unless it is this long. */
const MIN_PART_LENGTH = 16;

const SECRET_FIELD = /key|token|secret|sig|pass|pwd/i;
// Not `URL`: a database's URL may list several hosts, which it refuses.
const URL_CREDENTIALS = /^[\w+:-]+:\/\/([^:/]*):([^/?#]+)@/;
const PASSWORD_SETTING = /(?:^|[\s;?&])(?:password|pwd)\s*=\s*(?:'([^']+)'|([^\s;&]+))/i;
const SECRET_VARIABLE =
  /(?:PASSWORD|PASSWD|PASSPHRASE|SECRET|TOKEN|CREDENTIALS?|_PASS|_PWD|(?:API|ACCESS|PRIVATE|SECRET|ACCOUNT)_?KEY)$/i;

/** Whether a variable is a secret by the look of it, though no declaration has said so. */
export function looksSecret(name: string, value: string): boolean {
  // GOOGLE_APPLICATION_CREDENTIALS holds a path, and USE_TOKEN a switch.
  if (/CREDENTIALS$/.test(name) && value.startsWith("/")) return false;
  return (SECRET_VARIABLE.test(name) && !/^(true|false)$/i.test(value)) || URL_CREDENTIALS.test(value);
}

/** The secret, and the parts of it that programs print by themselves: a URL's password, a line of a key. */
export function partsOf(given: string): string[] {
  const secret = given.trim();
  const wholes = [secret];
  const parts = secret.split("\n").map((line) => line.trim());
  const [, user, password] = URL_CREDENTIALS.exec(secret) ?? [];
  if (password) wholes.push(password, percentDecoded(password));
  if (password && password.length >= MIN_SECRET_LENGTH) wholes.push(percentDecoded(`${user}:${password}`));
  const [, quoted, bare = quoted] = PASSWORD_SETTING.exec(secret) ?? [];
  if (bare) wholes.push(bare, percentDecoded(bare));
  wholes.push(/^(?:Bearer|Basic|Token) +(\S+)$/i.exec(secret)?.[1] ?? "");
  const url = URL.parse(secret);
  if (url) {
    for (const [name, value] of url.searchParams) if (SECRET_FIELD.test(name)) parts.push(value);
    if (url.protocol.startsWith("http")) parts.push(url.pathname.slice(url.pathname.lastIndexOf("/") + 1));
  }
  return [
    ...new Set([
      ...wholes.filter((text) => text.length >= MIN_SECRET_LENGTH),
      ...parts.filter((text) => text.length >= MIN_PART_LENGTH),
      ...secretFieldsOf(secret).flatMap(partsOf),
    ]),
  ];
}

/** Of a secret that is a JSON object, such as a service account's key file. */
function secretFieldsOf(secret: string): string[] {
  if (!secret.startsWith("{")) return [];
  try {
    const fields = Object.entries(JSON.parse(secret) as object);
    return fields.flatMap(([name, value]) => (SECRET_FIELD.test(name) && typeof value === "string" ? value : []));
  } catch {
    return [];
  }
}

function percentDecoded(text: string): string {
  return new URLSearchParams(`text=${text.replace(/[+&]/g, encodeURIComponent)}`).get("text") ?? text;
}
