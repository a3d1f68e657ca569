// A secret is rarely printed as it is. Each encoder escapes its own set of characters, so every character is matched
// in all its forms. One regular expression for all of that would take seconds to compile for a long key.
import { formsOf } from "./escapes.ts";

/** Shorter base64 would be found in any random text. */
const MIN_BASE64_LENGTH = 8;
/** `JSON.parse` quotes this much of the text that it refuses, and then "...". */
const QUOTED_START = 10;
/** Node.js prints this much of a Buffer, and then "...". */
const BUFFER_BYTES_PRINTED = 50;
/** The `base64` program starts a new line after 76 characters. */
const BASE64_LINE = /.{16,76}/g;
/** No encoder changes letters and digits, so a run of them is one token. Any other character is a token by itself. */
const TOKEN = /[A-Za-z0-9]{1,64}|./gsu;
const PLAIN = /^[A-Za-z0-9]/;

export type Range = [start: number, end: number];

/** Gives a function that finds the secret in a text, in each of its spellings. */
export function finderOf(secret: string): (text: string) => Range[] {
  const spellings = spellingsOf(secret).map((spelling) => spelling.match(TOKEN) ?? []);
  const starts = new Set(spellings.flatMap(([first = ""]) => (PLAIN.test(first) ? first : formsOf(first))));
  const candidates = new RegExp([...starts].join("|"), "g");
  return (text) => {
    const found: Range[] = [];
    candidates.lastIndex = 0;
    for (let match = candidates.exec(text); match; match = candidates.exec(text)) {
      const start = match.index;
      const end = Math.max(...spellings.flatMap((tokens) => endsOf(tokens, text, start)));
      if (end > start) found.push([start, end]);
      candidates.lastIndex = start + 1;
    }
    return found;
  };
}

/** Every position at which the tokens can end, if they begin at `start`. */
function endsOf(tokens: string[], text: string, start: number): number[] {
  let positions = [start];
  for (const token of tokens) {
    positions = [...new Set(positions.flatMap((position) => stepsOver(token, text, position)))];
    if (positions.length === 0) break;
  }
  return positions;
}

const patterns = new Map<string, RegExp[]>();

function stepsOver(token: string, text: string, position: number): number[] {
  if (PLAIN.test(token)) return text.startsWith(token, position) ? [position + token.length] : [];
  const forms = patterns.get(token) ?? formsOf(token).map((form) => new RegExp(form, "y"));
  patterns.set(token, forms);
  return forms.flatMap((form) => {
    form.lastIndex = position;
    return form.test(text) ? [form.lastIndex] : [];
  });
}

function spellingsOf(secret: string): string[] {
  const bytes = [...new TextEncoder().encode(secret)];
  const pairs = bytes.map((byte) => byte.toString(16).padStart(2, "0"));
  const hex = [pairs.join(""), pairs.join(" ")].flatMap((text) => [text, text.toUpperCase()]);
  const printedBuffer = pairs.slice(0, BUFFER_BYTES_PRINTED).join(" ");
  const base64 = base64Of(bytes.map((byte) => String.fromCharCode(byte)).join(""));
  const urlSafe = base64.map((text) => text.replaceAll("+", "-").replaceAll("/", "_"));
  const quoted = secret.length > QUOTED_START ? [`${secret.slice(0, QUOTED_START)}"...`] : [];
  return [...new Set([secret, ...hex, printedBuffer, ...base64, ...urlSafe, ...quoted])];
}

/** By itself, line by line, and at each of the three offsets that it can have in a longer text such as `user:password`. */
function base64Of(binary: string): string[] {
  const whole = btoa(binary);
  const within = [0, 1, 2].map((offset) => {
    // The characters at either edge also depend on the text around the secret.
    const start = Math.ceil((offset * 4) / 3);
    const end = Math.floor(((offset + binary.length) * 4) / 3);
    return btoa(" ".repeat(offset) + binary).slice(start, end);
  });
  return [whole, ...(whole.match(BASE64_LINE) ?? []), ...within].filter((text) => text.length >= MIN_BASE64_LENGTH);
}
