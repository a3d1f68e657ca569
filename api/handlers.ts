// What each route does: one operation or query.

import type { Fault } from "../definitions/options/faults.ts";
import { createGrant, listGrants, revokeGrant } from "../operations/access/grants.ts";
import { describeCaller } from "../operations/access/me.ts";
import { type Scope, tasksNamed } from "../operations/access/scope.ts";
import { createToken, listTokens, revokeToken } from "../operations/access/tokens.ts";
import { act } from "../operations/actions/act.ts";
import { sendEvent } from "../operations/actions/event-steps.ts";
import { changeMembers } from "../operations/actions/members.ts";
import { tableText } from "../operations/actions/read-table.ts";
import type { ActionName, ActionRequest, ActionResult } from "../operations/actions/shapes.ts";
import { deployAs } from "../operations/deploy/deploy-as.ts";
import { ChangeFeed } from "../operations/queries/changes.ts";
import { taskChecks } from "../operations/queries/checks.ts";
import { dashboard } from "../operations/queries/dashboard.ts";
import * as declarations from "../operations/queries/declarations.ts";
import { listDimensions, listMembers } from "../operations/queries/dimensions.ts";
import { eventDetail, listEvents, listOccurrences } from "../operations/queries/events.ts";
import { taskGraph } from "../operations/queries/graph.ts";
import { auditLog, listDeploys, taskDiff, taskVersions } from "../operations/queries/history.ts";
import { runItems } from "../operations/queries/items.ts";
import { partitionGrid } from "../operations/queries/partitions.ts";
import { whyTask } from "../operations/queries/reasons.ts";
import * as runs from "../operations/queries/runs.ts";
import { type RunView, run } from "../operations/queries/shapes/runs.ts";
import type { TaskSearch } from "../operations/queries/shapes/tasks.ts";
import { readTaskNames } from "../operations/queries/task-names.ts";
import { searchTasks, taskDetail, taskFacets, taskPeriods } from "../operations/queries/tasks.ts";
import { backfillView, millis } from "../operations/queries/views.ts";
import type { Services } from "../operations/runtime/services.ts";
import { inspect } from "../operations/runtime/transact.ts";
import { changeStreams } from "./change-stream.ts";
import type { AnswerOf, BodyOf, ParamsOf, QueryOf, RouteKey } from "./contract.ts";
import { spreadsheet } from "./spreadsheet.ts";

export interface Installation {
  temporalUiUrl?: string | undefined;
  /** In `dev`: what is wrong with the definitions as last saved. */
  faults?: (() => Fault[]) | undefined;
  /** Ends the answers that would otherwise go on. */
  closing: AbortSignal;
}

export interface Asked<Key extends RouteKey> {
  scope: Scope;
  params: ParamsOf<Key>;
  query: QueryOf<Key, "output">;
  body: BodyOf<Key, "output">;
  /** The Idempotency-Key. */
  key: string | undefined;
  /** Checks the token again. */
  isStillValid(): Promise<boolean>;
}

type Answer<Key extends RouteKey> = AnswerOf<Key> extends string ? Response : AnswerOf<Key>;
export type Handlers = { [Key in RouteKey]: (asked: Asked<Key>) => Answer<Key> | Promise<Answer<Key>> };

const TASK_COLUMNS = [
  ...["name", "project", "folder", "description", "owner", "mode", "priority", "frequency", "resourceGroup", "pool"],
  ...["tags", "kinds", "plans", "updatedAt", "lastRun.period", "lastRun.status", "lastRun.stale", "lastRun.dry"],
];

export function handlersFor(services: Services, { temporalUiUrl, faults, closing }: Installation): Handlers {
  const streamChanges = changeStreams(new ChangeFeed(services));
  // A fault can be in any file, and name any task.
  const faultsFor = ({ caller }: Scope): Fault[] => (caller.limited ? [] : (faults?.() ?? []));

  return {
    "GET /v1/me": ({ scope }) => ({
      ...describeCaller(scope.caller),
      temporal:
        scope.caller.principal.permits.length === 0
          ? { uiUrl: null, namespace: "" }
          : { uiUrl: temporalUiUrl ?? null, namespace: services.temporal.settings.namespace },
      faults: faultsFor(scope),
    }),
    "GET /v1/dashboard": ({ scope, query }) => dashboard(scope, millis(query.since), query.limit),
    "GET /v1/changes": ({ scope, isStillValid }) =>
      streamChanges({ scope, faults: () => faultsFor(scope), mayGoOn: async () => !closing.aborted && isStillValid() }),
    "GET /v1/audit": ({ scope, query }) => auditLog(scope, query),

    "GET /v1/tasks": ({ scope, query }) => searchTasks(scope, query),
    "GET /v1/tasks.csv": ({ scope, query }) => exportTasks(scope, query),
    "GET /v1/task-facets": ({ scope }) => taskFacets(scope),
    "POST /v1/task-search": ({ scope, body }) => searchTasks(scope, body),
    "POST /v1/task-search.csv": ({ scope, body }) => exportTasks(scope, body),
    "POST /v1/task-names": async ({ scope, query, body }) => {
      const isTask = (name: string): boolean => tasksNamed(scope, name).length > 0;
      return readTaskNames(await tableText(body, query.encoding), isTask);
    },
    "GET /v1/task-names/template.csv": () =>
      spreadsheet("task-names", ["name"], async () => ({ items: [], next: null })),
    "GET /v1/tasks/{name}": ({ scope, params }) => taskDetail(scope, params.name),
    "GET /v1/tasks/{name}/graph": ({ scope, params, query }) => taskGraph(scope, params.name, query),
    "GET /v1/tasks/{name}/why": ({ scope, params, query }) => whyTask(scope, params.name, query),
    "GET /v1/tasks/{name}/periods": ({ scope, params, query }) => taskPeriods(scope, params.name, query),
    "GET /v1/tasks/{name}/grid": ({ scope, params, query }) => partitionGrid(scope, params.name, query),
    "GET /v1/tasks/{name}/checks": ({ scope, params, query }) => taskChecks(scope, params.name, query),
    "GET /v1/tasks/{name}/versions": ({ scope, params, query }) => taskVersions(scope, params.name, query),
    "GET /v1/tasks/{name}/diff": ({ scope, params, query }) => taskDiff(scope, params.name, query),
    "POST /v1/tasks/{name}/runs": ({ scope, params, body, key }) =>
      asOneRun(act(scope, "run", { ...body, tasks: [params.name] }, key)),

    "GET /v1/runs": ({ scope, query }) => runs.listRuns(scope, query),
    "GET /v1/runs.csv": ({ scope, query }) =>
      spreadsheet("runs", run.keyof().options, (paging) => runs.listRuns(scope, { ...query, ...paging })),
    "GET /v1/runs/{id}": ({ scope, params }) => runs.runDetail(scope, params.id),
    "GET /v1/runs/{id}/logs": ({ scope, params, query }) => runs.runLogs(scope, params.id, query, closing),
    "GET /v1/runs/{id}/output": ({ scope, params, query }) => runs.nodeOutput(scope, params.id, query.node),
    "GET /v1/runs/{id}/items": ({ scope, params, query }) => runItems(scope, params.id, query),
    "GET /v1/runs/{id}/dirty-rows": ({ scope, params, query }) => runs.runDirtyRows(scope, params.id, query),
    "POST /v1/runs/{id}/retry": onOneRun("retry"),
    "POST /v1/runs/{id}/terminate": onOneRun("terminate"),
    "POST /v1/runs/{id}/mark-success": onOneRun("mark-success"),

    "POST /v1/actions/run": batch("run"),
    "POST /v1/actions/retry": batch("retry"),
    "POST /v1/actions/terminate": batch("terminate"),
    "POST /v1/actions/mark-success": batch("mark-success"),
    "POST /v1/actions/waive": batch("waive"),
    "POST /v1/actions/approve": batch("approve"),
    "POST /v1/actions/reject": batch("reject"),
    "POST /v1/actions/pause-run": batch("pause-run"),
    "POST /v1/actions/resume-run": batch("resume-run"),
    "POST /v1/actions/pause": batch("pause"),
    "POST /v1/actions/resume": batch("resume"),
    "POST /v1/actions/override": batch("override"),
    "POST /v1/actions/backfill": batch("backfill"),
    "POST /v1/actions/cancel-backfill": batch("cancel-backfill"),
    "POST /v1/actions/send": batch("send"),
    "POST /v1/actions/revoke": batch("revoke"),
    "POST /v1/actions/override-event": batch("override-event"),

    "GET /v1/backfills": ({ scope, query }) => runs.listBackfills(scope, query),
    "GET /v1/backfills/{id}": ({ scope, params }) =>
      inspect(services, (ledger) => backfillView(scope, runs.backfillWithId(scope, ledger, params.id))),

    "GET /v1/events": ({ scope, query }) => listEvents(scope, query),
    "GET /v1/events/{name}": ({ scope, params }) => eventDetail(scope, params.name),
    "GET /v1/events/{name}/occurrences": ({ scope, params, query }) => listOccurrences(scope, params.name, query),
    "POST /v1/events/{name}": ({ scope, params, body, key }) => sendEvent(scope, params.name, body, key),

    "GET /v1/dimensions": ({ scope, query }) => listDimensions(scope, query),
    "GET /v1/dimensions/{name}/members": ({ scope, params, query }) => listMembers(scope, params.name, query),
    "POST /v1/dimensions/{name}/members": ({ scope, params, body }) => changeMembers(scope, params.name, body),

    "GET /v1/projects": ({ scope, query }) => declarations.listProjects(scope, query),
    "GET /v1/plans": ({ scope, query }) => declarations.listPlans(scope, query),
    "GET /v1/plans/{name}": ({ scope, params, query }) => declarations.planDetail(scope, params.name, query.period),
    "GET /v1/schedules": ({ scope, query }) => declarations.listSchedules(scope, query),
    "GET /v1/calendars": ({ scope, query }) => declarations.listCalendars(scope, query),

    "GET /v1/deploys": ({ scope, query }) => listDeploys(scope, query),
    "POST /v1/deploys": ({ scope, body }) => deployAs(scope, body, faults !== undefined),

    "GET /v1/tokens": ({ query }) => listTokens(services, query),
    "POST /v1/tokens": ({ scope, body }) => createToken(services, scope.caller.name, body),
    "DELETE /v1/tokens/{name}": ({ scope, params, query }) =>
      revokeToken(services, scope.caller.name, params.name, query.reason),

    "GET /v1/grants": ({ scope, query }) => listGrants(scope, query),
    "POST /v1/grants": ({ scope, body }) => createGrant(scope, body),
    "DELETE /v1/grants/{id}": ({ scope, params, query }) => revokeGrant(scope, params.id, query.reason),
  };
}

type Acting<Body> = { scope: Scope; body: Body; key: string | undefined };

function batch<Name extends ActionName>(name: Name): (asked: Acting<ActionRequest<Name>>) => Promise<ActionResult> {
  return ({ scope, body, key }) => act(scope, name, body, key);
}

function onOneRun(
  name: "retry" | "terminate" | "mark-success",
): (asked: Acting<object> & { params: { id: string } }) => Promise<RunView & ActionResult> {
  return ({ scope, params, body, key }) => asOneRun(act(scope, name, { ...body, runs: [params.id] }, key));
}

async function asOneRun(acting: Promise<ActionResult>): Promise<RunView & ActionResult> {
  const result = await acting;
  return { ...(result.runs[0] as RunView), ...result };
}

async function exportTasks(scope: Scope, search: TaskSearch): Promise<Response> {
  return spreadsheet("tasks", TASK_COLUMNS, (paging) => searchTasks(scope, { ...search, ...paging }));
}
