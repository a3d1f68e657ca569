import "./tasks.css";
import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { BodyOf } from "../../api/contract.ts";
import { Offer } from "../actions/offer.tsx";
import { type TaskTarget, taskActions } from "../actions/on-tasks.ts";
import { useApi } from "../client/queries.ts";
import { send } from "../client/request.ts";
import { Download } from "../design/download.tsx";
import { TextFilter } from "../design/filters.tsx";
import { Empty, Loaded, Pager, usePaging } from "../design/loaded.tsx";
import { Page, Panel } from "../design/page.tsx";
import { useSelection } from "../design/selection.tsx";
import { counted } from "../design/words.ts";
import { useAddress } from "../state/address.ts";
import { BatchSearch, batchNames } from "./batch-search.tsx";
import { ColumnChooser } from "./column-chooser.tsx";
import { filterIn, TASK_PARAMETERS } from "./filter.ts";
import { FolderTree } from "./folder-tree.tsx";
import { TaskFilters } from "./task-filters.tsx";
import { TaskTable } from "./task-table.tsx";

const PER_PAGE = 50;
const MOST_MISSING = 50;

export function TasksPage(): ReactNode {
  const { search, get, set } = useAddress();
  const names = batchNames.use() ?? undefined;
  const filter = filterIn(search, TASK_PARAMETERS);
  const body = { ...filter, names, sort: get("sort"), order: get("order") } as BodyOf<"POST /v1/task-search">;
  const paging = usePaging(body);
  const selection = useSelection([filter, names]);
  const facets = useApi("GET /v1/task-facets").data;
  const query = useApi(
    "POST /v1/task-search",
    { body: { ...body, limit: PER_PAGE, cursor: paging.cursor } },
    { keep: true },
  );
  const { total = 0, notFound = [] } = query.data ?? {};

  const isFiltered = names !== undefined || Object.keys(filter).length > 0;
  const clear = (): void => {
    batchNames.set(null);
    set(Object.fromEntries(Object.keys(filter).map((name) => [name, null])));
  };
  const { keys } = selection;
  const missing = new Set(notFound);
  const target: TaskTarget =
    keys.length > 0
      ? { subject: counted(keys.length, "selected task"), selection: { tasks: keys } }
      : { subject: counted(total, "task"), selection: { filter, tasks: names?.filter((name) => !missing.has(name)) } };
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
      {notFound.length > 0 && (
        <div className="notice" data-tone="wait" role="status">
          <TriangleAlert />
          <div>
            <strong>{counted(notFound.length, "name")} not found:</strong> {notFound.slice(0, MOST_MISSING).join(", ")}
            {notFound.length > MOST_MISSING && "…"}
          </div>
        </div>
      )}
      <div className="with-folders">
        <FolderTree folders={facets?.folders ?? NO_FOLDERS} />
        <Panel
          title={query.data ? (keys.length > 0 ? target.subject : counted(total, "task")) : "Tasks"}
          tools={total > 0 && (keys.length > 0 || isFiltered) && <Offer actions={taskActions(target)} shown={5} />}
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
