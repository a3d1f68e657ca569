import type { ReactNode } from "react";
import { Link } from "wouter";
import { partitionInWords } from "../../rules/partitions/partition.ts";
import { offeringFuzzy } from "../actions/fields.ts";
import { Offer } from "../actions/offer.tsx";
import { markSuccess, release, retry, terminate } from "../actions/on-runs.ts";
import { CAUSES, STATUSES } from "../client/choices.ts";
import { useApi } from "../client/queries.ts";
import { send } from "../client/request.ts";
import type { RunFilter } from "../client/types.ts";
import { Download } from "../design/download.tsx";
import { ChoicesFilter, FlagFilter, ProjectFilter, TextFilter } from "../design/filters.tsx";
import { Paged } from "../design/loaded.tsx";
import { Page, Panel } from "../design/page.tsx";
import { Time } from "../design/time.tsx";
import { fullName, useAddress, usePartition } from "../state/address.ts";
import { filterIn, TASK_PARAMETERS } from "../tasks/filter.ts";
import { DatesFilter } from "../tasks/task-filters.tsx";
import { RunTable } from "./run-table.tsx";

const RUN_PARAMETERS = {
  lists: [...TASK_PARAMETERS.lists, "task", "status", "cause"],
  texts: [...TASK_PARAMETERS.texts, "period", "from", "through", "createdFrom", "createdTo", "endedFrom", "backfill"],
  flags: [...TASK_PARAMETERS.flags, "stale", "newest"],
};

/** The others come only from links, and show as tags. */
const CONTROLLED = "q task project mine status cause owner plan createdFrom createdTo from through newest stale".split(
  " ",
);

export function RunsPage(): ReactNode {
  const partition = usePartition();
  const filter = { ...filterIn<RunFilter>(useAddress().search, RUN_PARAMETERS), ...(partition && { partition }) };
  const facets = useApi("GET /v1/task-facets").data;
  // The search narrows the choices, so that any task of a large project can be reached.
  const tasks = useApi(
    "GET /v1/tasks",
    { query: { q: filter.q, project: filter.project, limit: 200 } },
    { keep: true },
  ).data;
  const isFiltered = Object.keys(filter).length > 0;
  const target = { subject: "the runs that pass the filters", selection: { filter } };
  return (
    <Page
      title="Runs"
      actions={
        <>
          <TextFilter name="q" label="Search by task" className="search" />
          <ProjectFilter />
          <Download file="runs.csv" from={() => send("GET /v1/runs.csv", { query: filter })}>
            Export
          </Download>
        </>
      }
    >
      <search className="row">
        <FlagFilter name="mine" label="Mine" />
        <ChoicesFilter name="task" label="Task" choices={tasks?.items.map(fullName) ?? []} />
        <ChoicesFilter name="status" label="Status" choices={STATUSES} />
        <ChoicesFilter name="cause" label="Cause" choices={CAUSES} />
        <ChoicesFilter name="owner" label="Owner" choices={facets?.owners.map(({ value }) => value) ?? []} />
        <ChoicesFilter name="plan" label="Plan" choices={facets?.plans.map(({ value }) => value) ?? []} />

        <DatesFilter name="created" label="Created" />
        <TextFilter name="from" label="From period" className="short" />
        <TextFilter name="through" label="Through period" className="short" />
        <FlagFilter name="newest" label="Newest of its period" />
        <FlagFilter name="stale" label="Stale" />
        {Object.entries(filter)
          .filter(([name]) => !CONTROLLED.includes(name))
          .map(([name, value]) => (
            <span key={name} className="tag">
              {name === "endedFrom" ? (
                <>
                  ended since <Time at={String(value)} />
                </>
              ) : (
                `${name}: ${name === "partition" ? partitionInWords(partition ?? {}) : value}`
              )}
            </span>
          ))}
        {isFiltered && (
          <Link className="button plain" href="/runs">
            Clear filters
          </Link>
        )}
      </search>
      <Panel
        title={isFiltered ? "Runs that pass the filters" : "All runs"}
        tools={
          isFiltered && (
            <Offer
              actions={offeringFuzzy(
                [retry(target), terminate(target), markSuccess(target), release(target)],
                filter.q,
              )}
              shown={2}
            />
          )
        }
      >
        <Paged
          route="GET /v1/runs"
          input={{ query: { ...filter, limit: 50 } }}
          empty={isFiltered ? "No run passes these filters." : "Nothing has run yet."}
        >
          {(runs) => <RunTable runs={runs} />}
        </Paged>
      </Panel>
    </Page>
  );
}
