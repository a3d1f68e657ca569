import type { ReactNode } from "react";

interface TableProps<Row> {
  rows: Row[];
  keyOf: (row: NoInfer<Row>, index: number) => string | number;
  /** By heading. The one headed "Actions" shows no heading, and stands at the right. */
  columns: Record<string, ((row: NoInfer<Row>) => ReactNode) | false | undefined>;
  /** The heading of the column that takes the spare width. */
  wide?: string;
}

export function Table<Row>({ rows, keyOf, columns, wide }: TableProps<Row>): ReactNode {
  const shown = Object.entries(columns).flatMap(([heading, cell]) => (cell ? { heading, cell } : []));
  const classOf = (heading: string): string | undefined =>
    heading === wide ? "wide" : heading === "Actions" ? "actions" : undefined;
  return (
    <div className="scroller">
      <table>
        <thead>
          <tr>
            {shown.map(({ heading }) => (
              <th key={heading} scope="col" className={classOf(heading)}>
                <span className={heading === "Actions" ? "unseen" : undefined}>{heading}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf(row, index)}>
              {shown.map(({ heading, cell }) => (
                <td key={heading} className={classOf(heading)}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
