// The forms that one character takes in URLs, JSON, Python, HTML, SQL and shells, as regular expressions.

/** Each level of quoting doubles a backslash. */
const BACKSLASH = String.raw`\\{1,4}`;

const NAMED_ESCAPES: Record<string, string[]> = {
  "\n": [`${BACKSLASH}n`],
  "\r": [`${BACKSLASH}r`],
  "\t": [`${BACKSLASH}t`],
  " ": ["\\+"],
  "&": ["&amp;"],
  "<": ["&lt;"],
  ">": ["&gt;"],
  '"': ["&quot;", '""'],
  "'": ["&apos;", `'${BACKSLASH}''`, `'"'"'`, "''"],
  "\\": [String.raw`\\`, String.raw`\\{2}`],
};

export function formsOf(character: string): string[] {
  const codePoint = character.codePointAt(0) as number;
  const bytes = [...new TextEncoder().encode(character)];
  const units = character.split("").map((unit) => unit.charCodeAt(0));
  return [
    ...(NAMED_ESCAPES[character] ?? []),
    bytes.map((byte) => `%(?:25)?${hex(byte, 2)}`).join(""),
    bytes.map((byte) => `${BACKSLASH}(?:x${hex(byte, 2)}|${byte.toString(8).padStart(3, "0")})`).join(""),
    units.map((unit) => `${BACKSLASH}u${hex(unit, 4)}`).join(""),
    `${BACKSLASH}[xU]0{0,6}${hex(codePoint, 2)}`,
    `&#(?:0{0,2}${codePoint}|[xX]0{0,2}${hex(codePoint, 2)});`,
    String.raw`\\{0,3}${character.replace(/[\\^$.*+?()[\]{}|]/, "\\$&")}`,
  ];
}

function hex(value: number, length: number): string {
  const digits = value.toString(16).padStart(length, "0");
  return digits.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
}
