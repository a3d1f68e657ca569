// A cursor holds the sort key of the last item, so pages neither skip nor repeat while things are added.
import { Refusal } from "../../rules/refusal.ts";
import type { Page, Paging } from "./shapes/common.ts";

/** As milliseconds, thousands of years each way: within what PostgreSQL takes as a time. */
const LARGEST_PART = 2e14;

export type SortKey = (string | number)[];

export function writeCursor(key: SortKey): string {
  return Buffer.from(JSON.stringify(key)).toString("base64url");
}

/** `like` is a key with the right types. */
export function readCursor<Key extends SortKey>(cursor: string | undefined, like: [...Key]): Key | undefined {
  if (cursor === undefined) return undefined;
  const fits = (part: unknown, at: number): boolean =>
    typeof like[at] === "string"
      ? typeof part === "string" && !part.includes("\0")
      : Number.isInteger(part) && Math.abs(part as number) < LARGEST_PART;
  try {
    const key: unknown = JSON.parse(Buffer.from(cursor, "base64url").toString());
    if (Array.isArray(key) && key.length === like.length && key.every(fits)) return key as Key;
  } catch {
    // It is refused below.
  }
  throw new Refusal("invalid", "The cursor is not one of this list's.", {
    field: "cursor",
    fix: "Pass the `next` of the page before, with the same filters and sorting.",
  });
}

/** `rows` are in order, and hold one more than `limit` if there is another page. */
export function pageFrom<Row>(rows: Row[], limit: number, keyOf: (row: Row) => SortKey): Page<Row> {
  const items = rows.slice(0, limit);
  return { items, next: rows.length > limit ? writeCursor(keyOf(items.at(-1) as Row)) : null };
}

export function sortedPage<Item>(
  all: Item[],
  { limit, cursor }: Paging,
  keyOf: (item: Item) => SortKey,
  order: "asc" | "desc" = "asc",
): Page<Item> {
  const compare = (a: SortKey, b: SortKey): number => {
    const at = a.findIndex((part, index) => part !== b[index]);
    return at < 0 ? 0 : (a[at] as string) < (b[at] as string) === (order === "asc") ? -1 : 1;
  };
  const keyed = all.map((item) => ({ item, key: keyOf(item) }));
  const after = keyed[0] && readCursor(cursor, keyed[0].key);
  const rest = keyed.filter(({ key }) => !after || compare(key, after) > 0).sort((a, b) => compare(a.key, b.key));
  return mapPage(
    pageFrom(rest, limit, ({ key }) => key),
    ({ item }) => item,
  );
}

export function byName({ name, project }: { name: string; project: string }): SortKey {
  return [name, project];
}

export function mapPage<Row, Item>({ items, next }: Page<Row>, view: (row: Row) => Item): Page<Item> {
  return { items: items.map(view), next };
}
