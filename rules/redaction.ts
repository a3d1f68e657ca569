const REDACTED = "[redacted]";

/** Hiding anything shorter would garble ordinary text, and the gaps would give the secret away. */
const SHORTEST_SECRET = 4;
/** A line of a secret, or a value in its URL's query, is often an ordinary word unless it is this long. */
const SHORTEST_PART = 16;

/** The ways in which a secret shows up in text: whole, escaped, line by line, or as the credentials of a URL. */
export function spellingsOf(secret: string): string[] {
  const wholes = [secret.trim()];
  const parts = secret.split("\n").map((line) => line.trim());
  const url = URL.parse(secret);
  // Not `url.password`: a database's URL may list several hosts, which `URL` refuses.
  const [, user, password] = /^[\w+:-]+:\/\/([^:/]*):([^/?#]+)@/.exec(secret.trim()) ?? [];
  if (password) {
    const basicAuthentication = btoa(
      String.fromCharCode(...new TextEncoder().encode(percentDecoded(`${user}:${password}`))),
    );
    wholes.push(password, percentDecoded(password), basicAuthentication);
  }
  if (url) {
    wholes.push(url.searchParams.get("password") ?? "");
    for (const [name, value] of url.searchParams) if (/key|token|secret|sig/i.test(name)) parts.push(value);
    if (url.protocol.startsWith("http")) parts.push(url.pathname.slice(url.pathname.lastIndexOf("/") + 1));
  }
  return [
    ...wholes.filter((text) => text.length >= SHORTEST_SECRET),
    ...parts.filter((text) => text.length >= SHORTEST_PART),
  ].flatMap((text) => [text, JSON.stringify(text).slice(1, -1), encodeURIComponent(text)]);
}

function percentDecoded(text: string): string {
  return new URLSearchParams(`text=${text.replace(/[+&]/g, encodeURIComponent)}`).get("text") ?? text;
}

/** Gives a function that replaces each of the spellings, the longest first. */
export function redactorOf(spellings: Iterable<string>): (text: string) => string {
  const alternatives = [...new Set(spellings)]
    .sort((a, b) => b.length - a.length)
    .map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  if (alternatives.length === 0) return (text) => text;
  const pattern = new RegExp(alternatives.join("|"), "g");
  return (text) => text.replace(pattern, REDACTED);
}
