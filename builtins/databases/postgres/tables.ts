import { allRows, bound, type Column, type DriverSession, type TableColumn } from "../../../extend.ts";
import { baseTables } from "./references.ts";
import { kindOfType, lengthOfType, limitsOfType, MONEY } from "./types.ts";

/** A row of pg_type, or its element if it is an array. */
const ELEMENT_TYPE = "case typcategory when 'A' then typelem else pg_type.oid end";
/** Times, intervals, numbers, addresses, shapes, ranges, UUIDs, and enums without a blank label. */
const HAS_NO_BLANK = `(typcategory in ('D', 'T', 'N', 'I', 'G', 'R', 'E') or typname in ('uuid', 'macaddr'))
  and not exists (select from pg_enum where enumtypid = pg_type.oid and trim(enumlabel) = '')`;
/** Only a type that every server has: an enum or an extension's type may be missing elsewhere. */
const BUILT_IN_TYPE = `case when typnamespace = 'pg_catalog'::regnamespace and typtype in ('b', 'r', 'm')
  and typname !~ '^_?(reg|pg_|bit$)' then format_type(pg_type.oid, coalesce(atttypmod, -1)) end`;
/** A literal, as pg_get_expr writes it. */
const CONSTANT = /^([\d.]+|true|false|'([^']|'')*'::[\w ."[\]]+)$/;
/** PostgreSQL records DEFAULT NULL as a default if the type has a length or a precision. */
const NULL_DEFAULT = /^NULL(::[\w ."[\](),]+)?$/;

export function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function columnList(columns: TableColumn[]): string {
  return columns.map(({ name }) => quote(name)).join(", ");
}

export async function findTable(session: DriverSession, path: string[]): ReturnType<DriverSession["findTable"]> {
  const exact = path.map(quote).join(".");
  const [found] = await allRows(
    session,
    bound`select oid, relnamespace::regnamespace::text, relname, relkind in ('r', 'p') and not relhasrules and not exists (
        select from pg_trigger where not tgisinternal
          and (tgrelid = pg_class.oid or tgrelid in (select relid from pg_partition_tree(pg_class.oid)))
      ), row_security_active(oid) from pg_class
      where oid = coalesce(to_regclass(${exact}), to_regclass(${exact.toLowerCase()}))`,
  );
  if (!found) return undefined;
  const [oid, sqlSchema, name, hasNoTriggers, hasRowSecurity] = found as [string, string, string, boolean, boolean];
  const keys = await allRows(
    session,
    bound`select json_agg(attname)::text from pg_index
      join pg_attribute on attrelid = indrelid and attnum = any (indkey[0:indnkeyatts - 1])
      where indrelid = ${oid} and indisunique and indpred is null and indexprs is null group by indexrelid`,
  );
  const sqlName = `${sqlSchema}.${quote(name)}`;
  return {
    sqlName,
    baseTables: await baseTables(session, sqlName),
    sqlSchema,
    hasNoTriggers,
    hasRowSecurity,
    columns: await columnsOf(session, oid),
    keys: keys.map(([names]) => JSON.parse(String(names))),
  };
}

/** A domain counts as its base type: a cast to the domain would cut text that is too long for it. */
async function columnsOf(session: DriverSession, oid: string): Promise<TableColumn[]> {
  const rows = (await allRows(
    session,
    `with recursive typed (number, base, modifier, has_default) as (
        select attnum, atttypid, atttypmod, atthasdef or attidentity <> '' from pg_attribute
          where attrelid = ${Number(oid)} and attnum > 0 and not attisdropped
        union all
        select number, typbasetype, greatest(modifier, typtypmod), has_default or typdefault is not null
          from typed join pg_type on pg_type.oid = base where typtype = 'd'
      )
      select attname, format_type(base, -1), ${ELEMENT_TYPE}, modifier, ${HAS_NO_BLANK}, typcategory = 'A', has_default,
        attgenerated <> '', attnotnull, attidentity = 'a',
        (select pg_get_expr(adbin, adrelid) from pg_attrdef where adrelid = attrelid and adnum = attnum)
      from typed join pg_type on pg_type.oid = base and typtype <> 'd'
      join pg_attribute on attrelid = ${Number(oid)} and attnum = number order by number`,
  )) as [string, string, string, number, boolean, boolean, boolean, boolean, boolean, boolean, string | null][];
  const isMoneyDecimal = rows.some(([, type]) => type === "money") && (await moneyHasCentsAfterPoint(session));
  return rows.map(
    ([name, type, element, modifier, hasNoBlank, isArray, hasDefault, isGenerated, isRequired, isFixed, initial]) => {
      const kind = isArray ? "array" : kindOfType(Number(element));
      const limits = limitsOfType(Number(element), modifier);
      const money = type === "money" && isMoneyDecimal ? { kind: "decimal" as const, scale: 2 } : {};
      const differsFromDefault = differsFrom(initial, { name, type, kind });
      return {
        name,
        type,
        kind,
        hasNoBlank,
        elementKind: isArray ? kindOfType(Number(element)) : undefined,
        hasDefault: hasDefault && !NULL_DEFAULT.test(initial ?? ""),
        differsFromDefault,
        isGenerated,
        isRequired,
        isFixed,
        ...limits,
        ...money,
      };
    },
  );
}

function differsFrom(initial: string | null, column: Pick<TableColumn, "name" | "type" | "kind">): string | undefined {
  if (initial === null || !CONSTANT.test(initial)) return undefined;
  // Some types have no equality. Numbers must not be compared as text, since 0 is stored as 0.00.
  const asText = column.kind === "decimal" ? "" : "::text";
  return `${quote(column.name)}${asText} <> (${initial})::${column.type}${asText}`;
}

/** The server's lc_monetary says how money is read. */
async function moneyHasCentsAfterPoint(session: DriverSession): Promise<boolean> {
  const [[quarter] = []] = await allRows(session, "select 0.25::money::text");
  return /0\.25(?!\d)/.test(String(quarter));
}

/** Gives a result's columns the limits of their types, and of the table's columns that they come straight from. */
export async function withLimits(
  session: DriverSession,
  columns: Column[],
  origins: readonly { table: number; number: number; type: number }[],
): Promise<Column[]> {
  const rows = (await allRows(session, {
    parts: [
      `select ${ELEMENT_TYPE}, coalesce(atttypmod, -1), ${HAS_NO_BLANK}, ${BUILT_IN_TYPE} from jsonb_array_elements(`,
      `::jsonb) with ordinality as origins (origin, place)
      left join pg_type on pg_type.oid = (origin->>2)::oid
      left join pg_attribute on attrelid = (origin->>0)::oid and attnum = (origin->>1)::int and atttypid = pg_type.oid
      order by place`,
    ],
    values: [JSON.stringify(origins.map(({ table, number, type }) => [table >>> 0, number, type >>> 0]))],
  })) as [string, number, boolean, string | null][];
  const isMoneyDecimal = origins.some(({ type }) => type === MONEY) && (await moneyHasCentsAfterPoint(session));
  return columns.map((column, index) => {
    const [element, modifier = -1, hasNoBlank, type] = rows[index] ?? [];
    const isMoney = isMoneyDecimal && origins[index]?.type === MONEY;
    const native = type ? { database: "postgres", type } : undefined;
    const length = lengthOfType(origins[index]?.type, modifier);
    return { ...column, hasNoBlank, isMoney, native, length, ...limitsOfType(Number(element), modifier) };
  });
}
