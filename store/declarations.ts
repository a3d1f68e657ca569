// A deployment is stored as one row per declaration, so that a deploy writes, and other processes read, only what changed.
import type { PendingQuery, Row } from "postgres";
import { buildCatalog } from "../rules/catalog/build-catalog.ts";
import type { Catalog } from "../rules/catalog/catalog.ts";
import { type DeployedTask, type Deployment, manifestOf } from "../rules/deploy/deployment.ts";
import { digest } from "../rules/deploy/digest.ts";
import type { Manifest, TaskSpec } from "../rules/manifest.ts";
import type { Refusal } from "../rules/refusal.ts";
import { prepared, type Queryable, Shape } from "./columns.ts";
import { MIGRATIONS, newerSchema, schemaVersion } from "./migrate.ts";
import { newerZoneRules, ZONE_RULES_IN_USE } from "./zone-rules.ts";

/** A task's or a trigger's key is its id; the others' is their name. */
interface Declaration {
  project: string;
  kind: "project" | "cadence" | keyof typeof LISTS;
  key: string;
  body: unknown;
}

type StoredDeclaration = Declaration & { deployedIn: number; version: string | null };

export interface DeployRecord {
  id: number;
  project: string;
  at: number;
  actor: string;
  commit: string | null;
  /** It changed members, and no declaration. */
  membersOnly?: boolean;
}

const LISTS = {
  calendar: "calendars",
  schedule: "schedules",
  event: "events",
  channel: "channels",
  plan: "plans",
  task: "tasks",
  trigger: "triggers",
  code: "code",
  dimension: "dimensions",
  member: "members",
  "partition ids": "partitionIds",
} as const;

const DEPLOYS = new Shape<DeployRecord>("deploys", {
  id: "int",
  project: "text",
  at: "time",
  actor: "text",
  commit: "text",
  membersOnly: "boolean",
});
const DECLARATIONS = new Shape<StoredDeclaration>("declarations", {
  project: "text",
  kind: "text",
  key: "text",
  body: "json",
  deployedIn: "int",
  version: "text",
});
const IDENTITY = ["project", "kind", "key"];

const idOf = ({ project, kind, key }: Declaration): string => `${project}/${kind}/${key}`;

/** The newest deploy, the newest migration, and the zone rules in use. */
export interface Versions {
  revision: number;
  schema: number;
  zoneRules: string | null;
}

export const VERSIONS = `(select coalesce(max(id), 0) from tidegate.deploys) as revision,
  (select max(version) from tidegate.migrations) as schema, ${ZONE_RULES_IN_USE} as "zoneRules"`;

/** The catalog as of the newest deploy that this process has seen. */
export class CatalogCache {
  revision = 0;
  catalog: Catalog = buildCatalog([]);
  readonly #declarations = new Map<string, Declaration>();
  #outdate: (refusal: Refusal) => void = () => {};
  /** Resolves once a newer Tidegate has migrated the database, or brought newer zone rules. */
  readonly outdated = new Promise<Refusal>((resolve) => {
    this.#outdate = resolve;
  });

  /** Every use of the ledger starts here, so a process that is already running notices that it is outdated. */
  follow(sql: Queryable, { revision, schema, zoneRules }: Versions): Promise<void> {
    const refusal = schema > MIGRATIONS.length ? newerSchema(schema) : newerZoneRules(zoneRules);
    if (!refusal) return this.#advanceTo(sql, revision);
    this.#outdate(refusal);
    return Promise.reject(refusal);
  }

  async #advanceTo(sql: Queryable, revision: number): Promise<void> {
    const from = this.revision;
    if (revision <= from) return;
    const rows = await sql<Declaration[]>`
      select project, kind, key, case when replaced_in is null or replaced_in > ${revision} then body end as body
      from tidegate.declarations
      where deployed_in > ${from} and deployed_in <= ${revision} and (replaced_in is null or replaced_in > ${revision})
        or replaced_in > ${from} and replaced_in <= ${revision} and deployed_in <= ${from}
      order by deployed_in`;
    // Another caller advanced the revision during the query, so these may be the wrong rows.
    if (this.revision !== from) return this.#advanceTo(sql, revision);
    for (const row of rows) {
      if (row.body === null) this.#declarations.delete(idOf(row));
      else this.#declarations.set(idOf(row), row);
    }
    this.catalog = buildCatalog(assemble(this.#declarations.values()));
    this.revision = revision;
  }
}

/** The catalog in a database of any schema up to the newest, all of which store declarations alike. */
export async function readCatalog(sql: Queryable): Promise<{ catalog: Catalog; schema: number }> {
  const cache = new CatalogCache();
  const schema = await schemaVersion(sql);
  if (schema > 0) {
    const [{ revision }] = await sql<[Versions]>`select coalesce(max(id), 0) as revision from tidegate.deploys`;
    await cache.follow(sql, { revision, schema, zoneRules: null });
  }
  return { catalog: cache.catalog, schema };
}

/** The statements that store `after` in place of `before`; none if they are the same. */
export function storing(sql: Queryable, before: Catalog, after: Catalog, deploy: DeployRecord): PendingQuery<Row[]>[] {
  const old = new Map(split(before).map((each) => [idOf(each), each]));
  const added = split(after).filter((each) => {
    const was = old.get(idOf(each));
    const same = was !== undefined && (was.body === each.body || digest(was.body) === digest(each.body));
    if (same) old.delete(idOf(each));
    return !same;
  });
  if (added.length === 0 && old.size === 0) return [];
  const stamped = (each: Declaration): StoredDeclaration => ({
    ...each,
    deployedIn: deploy.id,
    version: each.kind === "task" ? (each.body as DeployedTask).version : null,
  });
  const replace = `update tidegate.declarations set replaced_in = $2 where replaced_in is null and (project, kind, key) in (${DECLARATIONS.given(IDENTITY)})`;
  return [
    prepared(sql, DEPLOYS.insertion(), DEPLOYS.encode([{ membersOnly: false, ...deploy }])),
    prepared(sql, replace, DECLARATIONS.encode([...old.values()].map(stamped), IDENTITY), deploy.id),
    prepared(sql, DECLARATIONS.insertion(), DECLARATIONS.encode(added.map(stamped))),
  ];
}

export async function manifestAt(sql: Queryable, project: string, deploy: number): Promise<Manifest | undefined> {
  const [deployment] = assemble(
    await sql<Declaration[]>`
      select project, kind, key, body from tidegate.declarations
      where project = ${project} and deployed_in <= ${deploy} and (replaced_in is null or replaced_in > ${deploy})`,
  );
  return deployment && manifestOf(deployment);
}

export async function taskVersion(
  sql: Queryable,
  project: string,
  taskId: number,
  version: string,
): Promise<TaskSpec | undefined> {
  const [row] = await sql<{ body: DeployedTask }[]>`
    select body from tidegate.declarations
    where project = ${project} and kind = 'task' and key = ${String(taskId)} and version = ${version} limit 1`;
  return row?.body.spec;
}

function split(catalog: Catalog): Declaration[] {
  return [...catalog.projects.values()].flatMap(({ deployment }): Declaration[] => {
    const { project, timeZone, pools, firing, lastId, cadences, environment } = deployment;
    return [
      {
        project,
        kind: "project",
        key: project,
        body: { timeZone, pools, firing, lastId, ...(environment && { environment }) },
      },
      ...Object.entries(cadences).map(([key, body]): Declaration => ({ project, kind: "cadence", key, body })),
      ...Object.entries(LISTS).flatMap(([kind, list]) =>
        (deployment[list] ?? []).map((body) => ({
          project,
          kind: kind as Declaration["kind"],
          key: "id" in body ? String(body.id) : body.name,
          body,
        })),
      ),
    ];
  });
}

function assemble(declarations: Iterable<Declaration>): Deployment[] {
  const deployments = new Map<string, Deployment>();
  for (const { project, kind, key, body } of declarations) {
    const lists = (): object => Object.fromEntries(Object.values(LISTS).map((list) => [list, []]));
    const deployment = deployments.get(project) ?? ({ project, cadences: {}, ...lists() } as Deployment);
    deployments.set(project, deployment);
    if (kind === "project") Object.assign(deployment, body);
    else if (kind === "cadence") Object.assign(deployment.cadences, { [key]: body });
    else (deployment[LISTS[kind]] as unknown[]).push(body);
  }
  // Every process must number a trigger's sources, and order its work, the same way.
  const nameOf = (body: { name: string } | { id: number; spec: { name: string } }): string =>
    "spec" in body ? `${body.spec.name} ${body.id}` : body.name;
  for (const deployment of deployments.values()) {
    for (const list of Object.values(LISTS)) deployment[list]?.sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
    // The same order as in a manifest, so that deploying the same manifest again changes nothing.
    if (deployment.code?.length === 0) delete deployment.code;
    if (deployment.dimensions?.length === 0) delete deployment.dimensions;
  }
  return [...deployments.values()].sort((a, b) => (a.project < b.project ? -1 : 1));
}
