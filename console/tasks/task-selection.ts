import { useEffect } from "react";
import { useApi } from "../client/queries.ts";
import type { TaskFilter } from "../client/types.ts";
import { type Selection, useSelection } from "../design/selection.tsx";
import { fullName } from "../state/address.ts";

const MAX_PER_PAGE = 1000;

/** Lets go of the tasks that have left the list, on whichever of its pages they were. */
export function useTaskSelection(filter: TaskFilter, names: string[] | undefined): Selection {
  const selection = useSelection([filter, names]);
  const checked = selection.keys.slice(0, MAX_PER_PAGE);
  const { data, isFetching } = useApi(
    "POST /v1/task-search",
    { body: { ...filter, names: checked, limit: MAX_PER_PAGE } },
    { enabled: checked.length > 0 },
  );
  useEffect(() => {
    if (!data || isFetching) return;
    const listed = new Set(data.items.map(fullName));
    const gone = checked.filter((key) => !listed.has(key));
    if (gone.length > 0) selection.set(gone, false);
  });
  return selection;
}
