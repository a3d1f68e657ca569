import type { Manifest } from "../../rules/manifest.ts";
import { looksSecret, partsOf } from "../../rules/redaction/parts.ts";
import { Redactor } from "../../rules/redaction.ts";

/** A node's source shows its options, which may hold a secret that was taken from `process.env` as the project loaded. */
export function hideSecretsRead({ tasks }: Manifest, variablesRead: string[]): void {
  const secrets = variablesRead.flatMap((name) => {
    const value = process.env[name] ?? "";
    return looksSecret(name, value) ? partsOf(value) : [];
  });
  if (secrets.length === 0) return;
  const redactor = new Redactor(secrets);
  for (const node of tasks.flatMap(({ nodes }) => nodes)) node.source = redactor.text(node.source);
}
