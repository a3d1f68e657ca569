import "./tasks.css";
import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { BodyOf } from "../../api/contract.ts";
import { offeringFuzzy } from "../actions/fields.ts";
import { Offer } from "../actions/offer.tsx";
import { type TaskTarget, taskActions } from "../actions/on-tasks.ts";
import { useApi } from "../client/queries.ts";
import { send } from "../client/request.ts";
import { Download } from "../design/download.tsx";
import { TextFilter } from "../design/filters.tsx";
import { Empty, Loaded, Pager, usePaging } from "../design/loaded.tsx";
import { Page, Panel } from "../design/page.tsx";
import { counted } from "../design/words.ts";
import { useAddress } from "../state/address.ts";
import { lastBatchSearch, useBatchSearch } from "../state/batch-search.ts";
import { BatchSearch } from "./batch-search.tsx";
import { ColumnChooser } from "./column-chooser.tsx";
import { filterIn, TASK_PARAMETERS } from "./filter.ts";
import { FolderTree } from "./folder-tree.tsx";
import { TaskFilters } from "./task-filters.tsx";
import { useTaskSelection } from "./task-selection.ts";
import { TaskTable } from "./task-table.tsx";

const PER_PAGE = 50;
const MAX_MISSING = 50;

export function TasksPage(): ReactNode {
  const { search, get, set } = useAddress();
  const batch = useBatchSearch();
  const names = batch?.names;
  const filter = filterIn(search, TASK_PARAMETERS);
  const body = { ...filter, names, sort: get("sort"), order: get("order") } as BodyOf<"POST /v1/task-search">;
  const paging = usePaging(body);
  const selection = useTaskSelection(filter, names);
  const facets = useApi("GET /v1/task-facets").data;
  const query = useApi(
    "POST /v1/task-search",
    { body: { ...body, limit: PER_PAGE, cursor: paging.cursor } },
    { keep: true },
  );
  const total = query.data?.total ?? 0;
  const notFound = batch ? [...(query.data?.notFound ?? []), ...batch.otherWords] : [];

  const isFiltered = names !== undefined || Object.keys(filter).length > 0;
  const clear = (): void => {
    lastBatchSearch.set(null);
    set(Object.fromEntries(["batch", ...Object.keys(filter)].map((name) => [name, null])));
  };
  const { keys } = selection;
  const missing = new Set(notFound);
  const target: TaskTarget =
    keys.length > 0
      ? { subject: counted(keys.length, "selected task"), selection: { tasks: keys, filter, fuzzy: true } }
      : {
          subject: filter.q === undefined ? counted(total, "task") : `the tasks that match “${filter.q}”`,
          selection: { filter, tasks: names?.filter((name) => !missing.has(name)) },
        };
  const actions = offeringFuzzy(taskActions(target), keys.length > 0 ? undefined : filter.q);
  return (
    <Page
      title="Tasks"
      actions={
        <>
          <TextFilter name="q" label="Search by name" className="search" />
          <BatchSearch />
          <ColumnChooser />
          <Download file="tasks.csv" from={() => send("POST /v1/task-search.csv", { body })}>
            Export
          </Download>
        </>
      }
    >
      <search className="row">
        <TaskFilters facets={facets} />
        {names && <span className="tag">Batch search: {counted(names.length, "name")}</span>}
        {isFiltered && (
          <button type="button" className="plain" onClick={clear}>
            Clear filters
          </button>
        )}
      </search>
      {get("batch") && !batch && (
        <div className="notice" data-tone="wait" role="status">
          <TriangleAlert />
          <div>This tab does not hold the names of that batch search, so the list is not narrowed by them.</div>
        </div>
      )}
      {notFound.length > 0 && (
        <div className="notice" data-tone="wait" role="status">
          <TriangleAlert />
          <div>
            <strong>{counted(notFound.length, "name")} not found:</strong> {notFound.slice(0, MAX_MISSING).join(", ")}
            {notFound.length > MAX_MISSING && (
              <details>
                <summary>The others</summary>
                {notFound.slice(MAX_MISSING).join(", ")}
              </details>
            )}
          </div>
        </div>
      )}
      <div className="with-folders">
        <FolderTree folders={facets?.folders ?? NO_FOLDERS} />
        <Panel
          title={query.data ? (keys.length > 0 ? target.subject : counted(total, "task")) : "Tasks"}
          tools={total > 0 && (keys.length > 0 || isFiltered) && <Offer actions={actions} shown={5} />}
        >
          <Loaded query={query}>
            {({ items, next }) => (
              <>
                {items.length > 0 ? (
                  <TaskTable tasks={items} selection={selection} />
                ) : (
                  <Empty>
                    {isFiltered
                      ? "No task passes these filters."
                      : "No tasks yet. Declare one under definitions/, and deploy."}
                  </Empty>
                )}
                <Pager paging={paging} next={next} />
              </>
            )}
          </Loaded>
        </Panel>
      </div>
    </Page>
  );
}

const NO_FOLDERS: never[] = [];
