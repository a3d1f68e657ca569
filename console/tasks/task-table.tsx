import { useTable } from "@tanstack/react-table";
import { ArrowDown, ArrowUp } from "lucide-react";
import type { ReactNode } from "react";
import type { Task } from "../client/types.ts";
import { SelectAll, type Selection, SelectOne } from "../design/selection.tsx";
import { fullName, useAddress } from "../state/address.ts";
import { shownColumns } from "./column-chooser.tsx";
import { columns, features, SORTABLE } from "./columns.tsx";

export function TaskTable({ tasks, selection }: { tasks: Task[]; selection: Selection }): ReactNode {
  const { get, set } = useAddress();
  const columnOrder = shownColumns.use();
  const columnVisibility = Object.fromEntries(columns.map(({ id = "" }) => [id, columnOrder.includes(id)]));
  const table = useTable({
    features,
    columns,
    data: tasks,
    getRowId: fullName,
    state: { columnOrder, columnVisibility },
  });
  const isDescending = get("order") === "desc";
  return (
    <div className="scroller">
      <table className="selectable">
        <thead>
          <tr>
            <th scope="col">
              <SelectAll selection={selection} keys={tasks.map(fullName)} />
            </th>
            {table.getVisibleLeafColumns().map(({ id, columnDef }) => {
              const isSorted = get("sort") === id;
              const heading = String(columnDef.header);
              return (
                <th key={id} scope="col" aria-sort={isSorted ? (isDescending ? "descending" : "ascending") : undefined}>
                  {SORTABLE.includes(id) ? (
                    <button
                      type="button"
                      className="sort"
                      onClick={() => set({ sort: id, order: isSorted && !isDescending ? "desc" : null })}
                    >
                      {heading} {isSorted && (isDescending ? <ArrowDown /> : <ArrowUp />)}
                    </button>
                  ) : (
                    heading
                  )}
                </th>
              );
            })}
          </tr>
        </thead>
        <tbody>
          {table.getRowModel().rows.map((row) => (
            <tr key={row.id}>
              <td>
                <SelectOne selection={selection} id={row.id} name={row.original.name} />
              </td>
              {row.getVisibleCells().map((cell) => (
                <td key={cell.id}>
                  <table.FlexRender cell={cell} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
