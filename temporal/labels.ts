// Search attributes, by which operators filter workflows in the Temporal Web UI.
import type { Client } from "@temporalio/client";
import { defineSearchAttributeKey, type SearchAttributePair } from "@temporalio/common";

export const LABELS = {
  project: "TidegateProject",
  task: "TidegateTask",
  plan: "TidegatePlan",
  period: "TidegatePeriod",
  partition: "TidegatePartition",
  cause: "TidegateCause",
  owner: "TidegateOwner",
} as const;

export type Labels = { [Name in keyof typeof LABELS]?: string | null | undefined };

const KEYWORD = 2;

export function searchAttributes(labels: Labels): SearchAttributePair[] {
  return Object.entries(labels).flatMap(([name, value]) =>
    value ? { key: defineSearchAttributeKey(LABELS[name as keyof Labels], "KEYWORD"), value } : [],
  );
}

export async function missingLabels({ connection, options: { namespace } }: Client): Promise<string[]> {
  const { customAttributes } = await connection.operatorService.listSearchAttributes({ namespace });
  return Object.values(LABELS).filter((name) => !(name in customAttributes));
}

/** Returns the command for an administrator to run, if this client may not register them. */
export async function registerLabels(client: Client): Promise<string | undefined> {
  const { namespace } = client.options;
  let missing: string[] = Object.values(LABELS);
  try {
    missing = await missingLabels(client);
    const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
    if (missing.length > 0)
      await client.connection.operatorService.addSearchAttributes({ namespace, searchAttributes });
    return undefined;
  } catch {
    const attributes = missing.map((name) => `--name ${name} --type Keyword`).join(" ");
    return `temporal operator search-attribute create --namespace ${namespace} ${attributes}`;
  }
}

export function isMissingLabel(error: unknown): boolean {
  const { message = "", cause } = (error ?? {}) as Error;
  return /search attribute/i.test(message) || (cause !== undefined && isMissingLabel(cause));
}

/** The UI reads summaries and details as Markdown. */
export function asMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>&~|#!]/g, "\\$&");
}

/** Temporal allows a summary 400 bytes, and a character of it can take three, escaped or in UTF-8. */
export function asSummary(text: string): string {
  return asMarkdown(text.slice(0, 125));
}
