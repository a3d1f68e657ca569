// The commands that list what is deployed, and what has happened to it.

import type { Command } from "commander";
import type { ItemOf, QueryOf } from "../../api/contract.ts";
import type { Page } from "../../operations/queries/shapes/common.ts";
import type { Cli } from "../cli.ts";
import { Api, type ListKey } from "../client/api.ts";
import { type Paging, paged, printPage } from "../client/listing.ts";
import { partitionOption } from "../client/selection.ts";
import { isoInstant } from "../client/values.ts";
import {
  brief,
  type Columns,
  duration,
  facts,
  fullName,
  OCCURRENCE_COLUMNS,
  painted,
  section,
  standingInWords,
  taskLabel,
  triggerInWords,
  when,
} from "../client/views.ts";
import { plain } from "../text.ts";

const WEEKDAYS = ["", "mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/** The command's own options are the route's query. With `showOne`, a name shows that item in place of the list. */
function list<Key extends ListKey>(
  command: Command,
  cli: Cli,
  key: Key,
  columns: Columns<ItemOf<Key> & object>,
  showOne?: (api: Api, name: string) => Promise<void>,
): void {
  paged(command)
    .option("--in <project>", "in this project")
    .action(async () => {
      const { limit, cursor, in: project, ...query } = command.opts<Paging & { in?: string }>();
      const [api, [name]] = [new Api(cli, project), command.args];
      if (showOne && name !== undefined) return showOne(api, name);
      const page = await api.list(key, { of: name, query: query as QueryOf<Key> }, { limit, cursor });
      printPage(cli, page as Page<ItemOf<Key> & object>, columns);
    });
}

export function plans(command: Command, cli: Cli): void {
  command
    .argument("[plan]", "show this plan's groups, and what each is waiting for")
    .option("--period <key>", "with a plan: for this period (default: each group's current one)");
  const columns: Columns<ItemOf<"GET /v1/plans">> = {
    Plan: ({ name }) => name,
    Tasks: ({ tasks }) => tasks,
    Paused: ({ paused }) => paused,
    Description: ({ description }) => brief(description),
  };
  list(command, cli, "GET /v1/plans", columns, async (api, of) => {
    const plan = await api.call("GET /v1/plans/{name}", { of, query: { period: command.opts().period } });
    cli.print(plan, () => [
      facts({ Plan: fullName(plan), Description: plan.description, File: plan.file }),
      ...plan.groups.flatMap(({ name, period, trigger, tasks, waitingFor }) => [
        ...section(`${name} ${period ?? ""}${trigger ? `: ${triggerInWords(trigger)}` : ""}`, tasks, {
          Task: (task) => task.name,
          Mode: ({ mode }) => painted(mode),
          State: standingInWords,
          Run: ({ runId }) => runId,
        }),
        ...(waitingFor ? [waitingFor] : []),
      ]),
    ]);
  });
}

export function schedules(command: Command, cli: Cli): void {
  command
    .option("--name <name>", "only this one")
    .option("--from <instant>", "with --to: also list the periods that fire in between", isoInstant)
    .option("--to <instant>", "the end of that range", isoInstant);
  list(command, cli, "GET /v1/schedules", {
    Schedule: ({ name }) => name,
    When: ({ words }) => words,
    Tasks: ({ tasks }) => tasks,
    Next: ({ next, firings, moreFirings }) =>
      command.opts().from
        ? firings.map(({ period }) => period).join(" ") + (moreFirings ? " …" : "")
        : next && `${when(next.at)} for ${next.period}`,
  });
}

export function calendars(command: Command, cli: Cli): void {
  list(command, cli, "GET /v1/calendars", {
    Calendar: ({ name }) => name,
    Weekdays: ({ weekdays }) => weekdays.map((day) => WEEKDAYS[day]).join(" "),
    Except: ({ except }) => brief(except.join(" ")),
    Plus: ({ plus }) => brief(plus.join(" ")),
  });
}

export function events(command: Command, cli: Cli): void {
  command.argument("[event]", "show this event, with its payload's schema and who waits for it");
  const columns: Columns<ItemOf<"GET /v1/events">> = {
    Event: ({ name }) => name,
    Cycle: ({ cycle }) => cycle ?? "queue",
    Per: ({ per }) => per?.join(", "),
    "Valid for": ({ validForMs }) => duration(validForMs) ?? "forever",
    "Last occurrence": ({ lastOccurrence: last }) => last && `${last.period} ${last.state}`,
    Description: ({ description }) => brief(description),
  };
  list(command, cli, "GET /v1/events", columns, async (api, of) => {
    const event = await api.call("GET /v1/events/{name}", { of });
    cli.print(event, () =>
      facts({
        ...Object.fromEntries(Object.entries(columns).map(([label, cell]) => [label, cell(event)])),
        Overridden: event.overridden.join(", "),
        "Awaited by": event.consumers.map(fullName).join(", "),
        Payload: event.payload && JSON.stringify(event.payload),
      }),
    );
  });
}

export function occurrences(command: Command, cli: Cli): void {
  command.argument("<event>").option("--period <key>", "for this period").addOption(partitionOption());
  list(command, cli, "GET /v1/events/{name}/occurrences", {
    ...OCCURRENCE_COLUMNS,
    "Consumed by": ({ consumers }) =>
      brief(consumers.map((run) => `${taskLabel(run)} ${run.period}`).join(", ")) || null,
    Payload: ({ payload }) => brief(JSON.stringify(payload)),
  });
}

export function audit(command: Command, cli: Cli): void {
  command
    .option("--task <name>", "this task's operation log")
    .option("--actor <name>", "by this token")
    .option("--action <action>", "such as retry or deploy");
  list(command, cli, "GET /v1/audit", {
    At: ({ at }) => when(at),
    By: ({ actor }) => actor,
    Action: ({ action }) => action,
    Task: ({ task, partition }) => task && taskLabel({ task, partition }),
    Subject: ({ subject }) => subject && plain(subject),
    Details: ({ details }) => brief(JSON.stringify(details)),
  });
}

export function deploys(command: Command, cli: Cli): void {
  list(command, cli, "GET /v1/deploys", {
    Deploy: ({ id }) => id,
    At: ({ deployedAt }) => when(deployedAt),
    By: ({ deployedBy }) => deployedBy,
    Commit: ({ commit }) => commit,
  });
}

export function projects(command: Command, cli: Cli): void {
  list(command, cli, "GET /v1/projects", {
    Project: ({ name }) => name,
    Zone: ({ timeZone }) => timeZone,
    Tasks: ({ tasks }) => tasks,
    Schedules: ({ schedulesFire }) => (schedulesFire ? "on" : "off"),
  });
}
