import type { Row, Sql } from "postgres";

type Value = string | number | boolean | string[] | number[];

/** Builds a query from the conditions that apply. It is planned afresh each time, since filters differ so widely. */
export class Select<Result extends Row> {
  readonly #head: string;
  readonly #conditions = ["true"];
  readonly #values: Value[] = [];

  constructor(head: string) {
    this.#head = head;
  }

  /** Each `?` takes one value. The condition is left out if a value is `undefined`. */
  where(condition: string, ...values: (Value | undefined)[]): this {
    if (values.includes(undefined)) return this;
    this.#conditions.push(`(${condition.replaceAll("?", () => `$${this.#values.push(values.shift() as Value)}`)})`);
    return this;
  }

  async rows(sql: Sql, tail: string, limit: number): Promise<Result[]> {
    const text = `${this.#head} where ${this.#conditions.join(" and ")} ${tail} limit $${this.#values.length + 1}`;
    return [...(await sql.unsafe<Result[]>(text, [...this.#values, limit]))];
  }
}

/** A parameter that is given in milliseconds. */
export const TIME = "('epoch'::timestamptz + ?::float8 * interval '1 ms')";

export function millisOf(column: string): string {
  return `(extract(epoch from ${column}) * 1000)::float8`;
}
