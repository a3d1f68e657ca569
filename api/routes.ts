// Every route under /v1, with the right that it needs. Validation, the OpenAPI document and the clients' types all
// come from this table. Every route also takes `?project=`, which tells apart names that several projects use.

import { z } from "zod";
import { grant, grantRequest, holderName, me, type Right, token, tokenRequest } from "../operations/access/shapes.ts";
import * as actions from "../operations/actions/shapes.ts";
import { checkHistory } from "../operations/queries/shapes/checks.ts";
import * as common from "../operations/queries/shapes/common.ts";
import * as declared from "../operations/queries/shapes/declarations.ts";
import { runFilter } from "../operations/queries/shapes/filters.ts";
import * as partitions from "../operations/queries/shapes/partitions.ts";
import * as runs from "../operations/queries/shapes/runs.ts";
import * as tasks from "../operations/queries/shapes/tasks.ts";
import { deployRequest, deployResult } from "./deploy-shapes.ts";

export interface Route {
  summary: string;
  /** `null`: any token will do. */
  right: Right | null;
  /** The right to `run` will do too, for the tasks on which it is held. */
  forRunners?: true;
  /** In a URL, a list is a repeated parameter, or names with commas between them. */
  query?: z.ZodObject;
  /** `"file"` is the bytes of one, as they are. */
  body?: z.ZodObject | "file";
  /** A string is the media type of an answer that is not JSON. */
  answer: z.ZodType | string;
  status?: 201 | 202;
}

const { count, givenInstant, givenName, givenPartition, givenPeriod, json, pageOf } = common;
const paged = z.strictObject(common.paging);
const withReason = z.strictObject({ reason: common.givenReason });
const levels = z.int().min(0).max(100).default(1);
const runQuery = runFilter.extend({
  order: z.enum(["asc", "desc"]).default("desc").describe("By period for one task, and else by creation."),
});
const encoding = z.enum([
  "utf-8",
  "utf-16le",
  "utf-16be",
  "windows-1252",
  "gbk",
  "gb18030",
  "big5",
  "shift_jis",
  "euc-kr",
]);
const ofOneRun = runs.run.extend(actions.actionResult.shape);

export const fault = z.object({ file: z.string(), line: count, message: z.string() });

function read<Answer extends Route["answer"], Query extends z.ZodObject = z.ZodObject<Record<never, never>>>(
  summary: string,
  answer: Answer,
  query: Query = z.strictObject({}) as unknown as Query,
): { summary: string; right: Right; query: Query; answer: Answer } {
  return { summary, right: "read", query, answer };
}

function action<Name extends actions.ActionName>(
  name: Name,
  summary: string,
  needs: Right = "operate",
): { summary: string; right: Right; body: (typeof actions.requests)[Name]; answer: typeof actions.actionResult } {
  return { summary, right: needs, body: actions.requests[name], answer: actions.actionResult };
}

function forRunners<Given extends Route>(route: Given): Given {
  return { ...route, forRunners: true };
}

export const routes = {
  "GET /v1/me": {
    summary: "Who is asking, what they may do, and where they are",
    right: null,
    answer: me.extend({
      temporal: z.object({ uiUrl: z.string().nullable(), namespace: z.string() }),
      faults: z.array(fault).describe("In `dev`: what is wrong with the definitions as last saved."),
    }),
  },
  "GET /v1/dashboard": read(
    "Counts, and what failed, is late and is waiting",
    runs.dashboard,
    z.strictObject({
      since: givenInstant.optional().describe("By default 24 hours ago."),
      limit: common.paging.limit.describe("How many of each kind to list."),
    }),
  ),
  "GET /v1/changes": forRunners(
    read(
      "Server-sent events: `ready`, then `runs`, `events`, `audit`, `deploy` and `faults` as those change",
      "text/event-stream",
    ),
  ),
  "GET /v1/audit": read(
    "The audit log, newest first. With `task`, that task's operation log",
    pageOf(declared.auditEntry),
    paged.extend({ task: givenName.optional(), actor: common.givenText.optional(), action: givenName.optional() }),
  ),

  "GET /v1/tasks": forRunners(read("Find tasks", tasks.taskPage, tasks.taskQuery.extend(common.paging))),
  "GET /v1/tasks.csv": forRunners(read("Export tasks", "text/csv", tasks.taskQuery)),
  "GET /v1/task-facets": forRunners(read("The folders, owners, tags and so on that tasks have", tasks.taskFacets)),
  "POST /v1/task-search": {
    summary: "Find tasks, also by a list of names",
    right: "read",
    forRunners: true,
    body: tasks.taskSearch.extend(common.paging),
    answer: tasks.taskPage,
  },
  "POST /v1/task-search.csv": {
    summary: "Export what a search finds",
    right: "read",
    forRunners: true,
    body: tasks.taskSearch,
    answer: "text/csv",
  },
  "POST /v1/task-names": {
    summary: "Read task names from typed text, a CSV file or an .xlsx file",
    right: "read",
    forRunners: true,
    query: z.strictObject({ encoding: encoding.optional().describe("Of text. By default UTF-8.") }),
    body: "file",
    answer: z.object({ names: z.array(z.string()), notFound: z.array(z.string()) }),
  },
  "GET /v1/task-names/template.csv": forRunners(read("A file to fill in with task names", "text/csv")),
  "GET /v1/tasks/{name}": forRunners(read("A task, with its nodes, triggers and next firings", tasks.taskDetail)),
  "GET /v1/tasks/{name}/graph": read(
    "The tasks and events around a task",
    tasks.graph,
    z.strictObject({
      up: levels,
      down: levels,
      period: givenPeriod.optional(),
      expand: z
        .array(z.string().regex(/^(up|down):/, "must start with up: or down:"))
        .max(100)
        .optional()
        .describe("One more level at a vertex, as `up:ID` or `down:ID`."),
    }),
  ),
  "GET /v1/tasks/{name}/why": forRunners(
    read(
      "Why a period stands as it does, down to the root causes",
      runs.explanation,
      z.strictObject({
        period: givenPeriod.optional().describe("By default the task's current period."),
        partition: givenPartition,
      }),
    ),
  ),
  "GET /v1/tasks/{name}/periods": read(
    "A task's periods with their state, newest first",
    pageOf(tasks.periodCell),
    paged.extend({
      through: givenPeriod.optional().describe("By default the next period to fall due."),
      partition: givenPartition,
    }),
  ),
  "GET /v1/tasks/{name}/grid": read(
    "A task's partitions, with their state in each of some periods",
    partitions.grid,
    paged.extend({
      partition: givenPartition,
      q: common.givenText.optional().describe("Part of a member."),
      unfinished: z.boolean().optional().describe("Only those with one of the periods not succeeded, or stale."),
      through: givenPeriod.optional().describe("The last period. By default the current one."),
      periods: z.int().min(1).max(100).default(14),
    }),
  ),
  "GET /v1/tasks/{name}/checks": read(
    "What a task's checks found, over its last periods",
    checkHistory,
    z.strictObject({ periods: z.int().min(1).max(400).default(60), partition: givenPartition }),
  ),
  "GET /v1/tasks/{name}/versions": read("A task's versions, newest first", pageOf(tasks.taskVersion), paged),
  "GET /v1/tasks/{name}/diff": read(
    "How a task differs between two deploys",
    declared.versionDiff,
    z.strictObject({
      from: count.optional().describe("A version's `deploy`. By default the version before `to`."),
      to: count.optional().describe("By default the newest."),
    }),
  ),
  "POST /v1/tasks/{name}/runs": {
    summary: "Run a task for a period",
    right: "operate",
    forRunners: true,
    body: actions.runOptions,
    answer: ofOneRun,
    status: 201,
  },

  "GET /v1/runs": forRunners(read("Find runs, newest first", pageOf(runs.run), runQuery.extend(common.paging))),
  "GET /v1/runs.csv": forRunners(read("Export up to 100,000 runs", "text/csv", runQuery)),
  "GET /v1/runs/{id}": forRunners(read("A run, with its nodes, what released it and what it released", runs.runDetail)),
  "GET /v1/runs/{id}/logs": forRunners(
    read(
      "A run's log, oldest line first",
      runs.logPage,
      paged.extend({
        limit: common.paging.limit.unwrap().default(common.MAX_ITEMS),
        node: givenName.optional(),
        item: givenName.optional().describe("The id of a loop's item."),
        level: runs.logLevel.optional().describe("This level and above."),
        wait: z.int().min(0).max(30).default(0).describe("Seconds to wait for a line, if there is none yet."),
      }),
    ),
  ),
  "GET /v1/runs/{id}/output": forRunners(
    read("What a node returned", z.object({ output: json }), z.strictObject({ node: givenName })),
  ),
  "GET /v1/runs/{id}/items": forRunners(
    read(
      "The items of a run's loops, with their states and attempts",
      pageOf(runs.item),
      paged.extend({ node: givenName.optional(), status: z.array(runs.itemStatus).optional() }),
    ),
  ),
  "GET /v1/runs/{id}/dirty-rows": forRunners(
    read("The rows that a run set aside", pageOf(runs.dirtyRow), paged.extend({ node: givenName.optional() })),
  ),
  "POST /v1/runs/{id}/retry": {
    summary: "Retry a run. The answer is the new run",
    right: "operate",
    body: actions.retryOptions,
    answer: ofOneRun,
    status: 201,
  },
  "POST /v1/runs/{id}/terminate": {
    summary: "Terminate a run",
    right: "operate",
    body: actions.terminateOptions,
    answer: ofOneRun,
  },
  "POST /v1/runs/{id}/mark-success": {
    summary: "Mark a run's period as succeeded",
    right: "operate",
    body: actions.markOptions,
    answer: ofOneRun,
  },

  "POST /v1/actions/run": forRunners(action("run", "Run tasks for a period")),
  "POST /v1/actions/retry": action("retry", "Retry runs. `filter: { stale: true }` retries all that is stale"),
  "POST /v1/actions/terminate": action("terminate", "Terminate runs"),
  "POST /v1/actions/mark-success": action("mark-success", "Mark periods as succeeded, whether or not they have runs"),
  "POST /v1/actions/waive": action("waive", "Let runs go on without one input"),
  "POST /v1/actions/approve": action("approve", "Approve what runs are waiting for"),
  "POST /v1/actions/reject": action("reject", "Reject what runs are waiting for, which fails their approval nodes"),
  "POST /v1/actions/pause-run": action("pause-run", "Pause runs, also periods that are not yet due"),
  "POST /v1/actions/resume-run": action("resume-run", "Resume paused runs"),
  "POST /v1/actions/pause": action("pause", "Pause tasks. `filter: { plan: [NAME] }` pauses a plan"),
  "POST /v1/actions/resume": action("resume", "Put tasks back in normal mode"),
  "POST /v1/actions/override": action("override", "Change or clear tasks' mode, priority, owner or resource group"),
  "POST /v1/actions/backfill": action("backfill", "Backfill a range of periods"),
  "POST /v1/actions/cancel-backfill": action("cancel-backfill", "Cancel backfills and terminate their runs"),
  "POST /v1/actions/send": action("send", "Send many events, or one for many periods: all or none", "send"),
  "POST /v1/actions/revoke": action("revoke", "Revoke occurrences"),
  "POST /v1/actions/override-event": action("override-event", "Change or clear events' validity or description"),

  "GET /v1/backfills": read(
    "Backfills, newest first",
    pageOf(runs.backfill),
    paged.extend({
      task: givenName.optional(),
      partition: givenPartition,
      status: runs.backfill.shape.status.optional(),
    }),
  ),
  "GET /v1/backfills/{id}": read("A backfill's progress", runs.backfill),

  "GET /v1/events": read("Events", pageOf(declared.event), paged),
  "GET /v1/events/{name}": read("An event", declared.event),
  "GET /v1/events/{name}/occurrences": read(
    "An event's occurrences, highest period first, and who consumed each",
    pageOf(declared.occurrenceDetail),
    paged.extend({ period: givenPeriod.optional(), partition: givenPartition }),
  ),
  "POST /v1/events/{name}": {
    summary: "Send an event. It is stored durably before the answer",
    right: "send",
    body: actions.sending,
    answer: runs.occurrence.pick({
      id: true,
      project: true,
      event: true,
      period: true,
      partition: true,
      receivedAt: true,
    }),
    status: 202,
  },

  "GET /v1/dimensions": read("Dimensions", pageOf(partitions.dimension), paged),
  "GET /v1/dimensions/{name}/members": read(
    "A dimension's members, departed ones included",
    pageOf(partitions.member),
    paged.extend({ q: common.givenText.optional().describe("Part of a member.") }),
  ),
  "POST /v1/dimensions/{name}/members": {
    summary: "Add members, retire them, or change their dates",
    right: "operate",
    body: partitions.membersRequest,
    answer: partitions.membersResult,
  },

  "GET /v1/projects": forRunners(read("Projects", pageOf(declared.project), paged)),
  "GET /v1/plans": read("Plans", pageOf(declared.plan), paged),
  "GET /v1/plans/{name}": read(
    "A plan's groups, and what each is waiting for",
    declared.planDetail,
    z.strictObject({ period: givenPeriod.optional() }),
  ),
  "GET /v1/schedules": read(
    "Schedules, with their firings in a range",
    pageOf(declared.schedule),
    paged.extend({
      name: givenName.optional(),
      from: givenInstant.optional(),
      to: givenInstant.optional(),
      firings: z.int().min(1).max(common.MAX_ITEMS).default(100).describe("The most to list for each."),
    }),
  ),
  "GET /v1/calendars": read("Calendars", pageOf(declared.calendar), paged),

  "GET /v1/deploys": read("Deploys, newest first", pageOf(declared.deployRecord), paged),
  "POST /v1/deploys": { summary: "Deploy a manifest", right: "deploy", body: deployRequest, answer: deployResult },

  "GET /v1/tokens": { summary: "Tokens", right: "admin", query: paged, answer: pageOf(token) },
  "POST /v1/tokens": {
    summary: "Make a token. Its secret is shown this once",
    right: "admin",
    body: tokenRequest,
    answer: token.extend({ secret: z.string() }),
    status: 201,
  },
  "DELETE /v1/tokens/{name}": { summary: "Revoke a token", right: "admin", query: withReason, answer: token },

  "GET /v1/grants": {
    summary: "Grants. With `project`, those that hold in it",
    right: "admin",
    query: paged.extend({ person: holderName.optional(), group: holderName.optional() }),
    answer: pageOf(grant),
  },
  "POST /v1/grants": {
    summary: "Give a role to a person or a group. Giving it again changes nothing",
    right: "admin",
    body: grantRequest,
    answer: grant,
    status: 201,
  },
  "DELETE /v1/grants/{id}": { summary: "Revoke a grant", right: "admin", query: withReason, answer: grant },
} as const satisfies Record<`${"GET" | "POST" | "DELETE"} /v1/${string}`, Route>;

/** Any one of them lets a caller in. */
export function rightsFor({ right, forRunners }: Route): Right[] {
  if (right === null) return [];
  return forRunners ? [right, "run"] : [right];
}

export function bodyLimitKiB({ body, right }: Route): number {
  if (body === actions.sending) return 256;
  return right === "deploy" ? 128 * 1024 : 4 * 1024;
}
