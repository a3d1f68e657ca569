// What must reach neither a repository nor an image.

const PRIVATE = [
  ".tidegate",
  ".env",
  ".env.*",
  "*.env",
  ".envrc",
  ".npmrc",
  ".netrc",
  ".pgpass",
  ".ssh",
  ".aws",
  "*.pem",
  "*.key",
  "*.p8",
  "*.p12",
  "*.pfx",
  "*.jks",
  "id_rsa",
  "id_ecdsa",
  "id_ed25519",
];

/** The patterns of each ignore file. Git looks for a bare name in every folder, and Docker only at the top. */
export const IGNORED: Record<string, string[]> = {
  ".gitignore": ["node_modules", ...PRIVATE],
  ".dockerignore": ["node_modules", ".git", ...PRIVATE].map((pattern) => `**/${pattern}`),
};

/** The text of an ignore file, with the patterns that it lacks put first, so that its own exceptions still hold. */
export function withPatterns(text: string, patterns: string[]): string {
  const present = new Set(text.split("\n").map((line) => line.trim().replace(/\/$/, "")));
  const missing = patterns.filter((pattern) => !present.has(pattern));
  return missing.map((pattern) => `${pattern}\n`).join("") + text;
}
