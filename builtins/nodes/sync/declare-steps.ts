import type { z } from "zod";

/** One row of a sync, by column name. */
export type Row = Record<string, unknown>;

export type Step =
  | { kind: "rename"; names: Record<string, string> }
  | { kind: "schema"; schema: z.ZodType }
  | { kind: "filter"; keep(row: Row): unknown }
  | { kind: "map"; change(row: Row): unknown };

type Renamed<From, Names> = {
  [Key in keyof From as Key extends keyof Names ? Names[Key] & string : Key]: From[Key];
};

/** The rows of a sync, and what is done to each, in order. */
export class Rows<Current = Row> {
  readonly steps: readonly Step[];

  constructor(steps: readonly Step[] = []) {
    this.steps = steps;
  }

  /** From old names to new. */
  rename<const Names extends { [Key in keyof Current]?: string }>(
    names: Names & Record<Exclude<keyof Names, keyof Current>, never>,
  ): Rows<Renamed<Current, Names>> {
    return new Rows([...this.steps, { kind: "rename", names: names as Record<string, string> }]);
  }

  /** Text is first read as the number, boolean or date that its field wants. A row that does not fit is dirty. */
  schema<Output extends object>(schema: z.ZodType<Output>): Rows<Output> {
    return new Rows([...this.steps, { kind: "schema", schema }]);
  }

  filter<Kept extends Current>(keep: (row: Current) => row is Kept): Rows<Kept>;
  filter(keep: (row: Current) => boolean | Promise<boolean>): Rows<Current>;
  filter(keep: (row: Current) => unknown): Rows<Current> {
    return new Rows([...this.steps, { kind: "filter", keep: keep as (row: Row) => unknown }]);
  }

  map<Next extends object>(change: (row: Current) => Next | Promise<Next>): Rows<Next> {
    return new Rows([...this.steps, { kind: "map", change: change as (row: Row) => unknown }]);
  }
}
