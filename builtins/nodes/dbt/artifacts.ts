// Reads `run_results.json` and `manifest.json`, whose schemas dbt publishes at schemas.getdbt.com.
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { NodeFailure } from "../../../extend.ts";

/** dbt copies each variable named `DBT_ENV_CUSTOM_ENV_X` to `metadata.env.X` in what it writes. */
const MARK = "TIDEGATE_INVOCATION";
export const MARK_VARIABLE = `DBT_ENV_CUSTOM_ENV_${MARK}`;

const MAX_MIB = 256;
const VERSIONS = { "run-results": ["5", "6"], manifest: ["11", "12"] };
const STATUSES = ["success", "pass", "warn", "no-op", "skipped", "error", "fail", "partial success"] as const;

const metadata = z.object({
  dbt_schema_version: z.string(),
  invocation_id: z.string(),
  env: z.record(z.string(), z.string()).default({}),
});

const resultSchema = z.object({
  unique_id: z.string(),
  status: z.enum(STATUSES, { error: ({ input }) => `${JSON.stringify(input)} is not a known status` }),
  message: z.string().nullish(),
  failures: z.number().nullish(),
  timing: z.array(z.object({ started_at: z.string().nullish(), completed_at: z.string().nullish() })),
});

const resources = z.record(
  z.string(),
  z.object({ resource_type: z.string(), name: z.string(), checksum: z.object({ checksum: z.string() }).optional() }),
);
const resultsSchema = z.object({ metadata, results: z.array(resultSchema) });
const manifestSchema = z.object({ metadata, nodes: resources });

export type Result = z.output<typeof resultSchema>;

/** What one invocation of dbt wrote. */
export interface Artifacts {
  /** The address of the schema of its results. */
  schema: string;
  results: Result[];
  /** The models, seeds, snapshots, data tests and hooks of the project, by unique id. */
  nodes: Map<string, z.output<typeof resources>[string]>;
}

/** Gives nothing if dbt wrote no results. Refuses files that the invocation with this `mark` did not write. */
export async function readArtifacts(folder: string, mark: string): Promise<Artifacts | undefined> {
  const run = await readArtifact(folder, "run-results", resultsSchema);
  if (!run) return undefined;
  if (run.metadata.env[MARK] !== mark) {
    throw new NodeFailure("dbt's run_results.json is not from this invocation.", {
      fix: `If a wrapper starts dbt, have it pass on ${MARK_VARIABLE} and copy no older files.`,
    });
  }
  const manifest = await readArtifact(folder, "manifest", manifestSchema);
  if (manifest?.metadata.invocation_id !== run.metadata.invocation_id) {
    throw new NodeFailure("dbt wrote no manifest.json for this invocation.");
  }
  const nodes = new Map(Object.entries(manifest.nodes));
  return { schema: run.metadata.dbt_schema_version, results: run.results, nodes };
}

async function readArtifact<Artifact>(
  folder: string,
  kind: keyof typeof VERSIONS,
  schema: z.ZodType<Artifact>,
): Promise<Artifact | undefined> {
  const name = `${kind.replace("-", "_")}.json`;
  const path = join(folder, name);
  const file = await stat(path).catch(() => undefined);
  if (!file) return undefined;
  if (file.size > MAX_MIB * 2 ** 20) throw new NodeFailure(`dbt's ${name} is over ${MAX_MIB} MiB.`, { retry: false });

  const text = await readFile(path, "utf8");
  let json: { metadata?: { dbt_schema_version?: unknown } } | null;
  try {
    json = JSON.parse(text);
  } catch {
    // The parser's own message quotes a few characters, which may be part of a secret.
    throw new NodeFailure(`dbt's ${name} is cut off, or is not JSON.`);
  }
  const version = json?.metadata?.dbt_schema_version;
  if (!VERSIONS[kind].some((known) => version === `https://schemas.getdbt.com/dbt/${kind}/v${known}.json`)) {
    throw new NodeFailure(`dbt's ${name} has the schema ${JSON.stringify(version)}.`, {
      fix: `Use a dbt that writes version ${VERSIONS[kind].join(" or ")}.`,
      retry: false,
    });
  }
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new NodeFailure(`dbt's ${name} cannot be read at ${issue?.path.join(".")}: ${issue?.message}.`, {
    retry: false,
  });
}

/** A `run_results.json` in which these nodes were skipped, so that `--select result:skipped` takes exactly them. */
export function resultsThatSkipped(schema: string, ids: string[]): string {
  const results = ids.map((id) => ({
    unique_id: id,
    status: "skipped",
    timing: [],
    thread_id: "main",
    execution_time: 0,
    adapter_response: {},
    message: null,
    failures: null,
    compiled: null,
    compiled_code: null,
    relation_name: null,
  }));
  return JSON.stringify({ metadata: { dbt_schema_version: schema }, results, elapsed_time: 0, args: {} });
}
