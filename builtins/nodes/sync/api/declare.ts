import { z } from "zod";
import {
  carryVariables,
  codeSchema,
  type Duration,
  delaySchema,
  type Json,
  type NodeContext,
  Refusal,
} from "../../../../extend.ts";
import { faultsOf, type HttpSettings, httpOptions } from "../../http/declare.ts";
import type { RowsContext } from "../code/declare.ts";
import type { Row } from "../declare-steps.ts";

/** A place in an answer's body: a path such as `"meta.next"`, or a function. */
// biome-ignore lint/suspicious/noExplicitAny: as from JSON.parse, so that `(body) => body.next` needs no type.
export type BodyField<Value> = string | ((body: any) => Value);

/** How the next page is asked for. */
export type Paging =
  /** By the `Link` header or a link in the body. `link` says where, if that is not a usual place. */
  | { by: "link"; link?: BodyField<string | null | undefined> }
  /** By sending the body's `cursor` as `param`, until there is none. */
  | { by: "cursor"; param: string; cursor: BodyField<string | number | null | undefined | false> }
  /** By the number of rows so far, or of the page, until one is empty or `total` rows have come. */
  | { by: "offset" | "page"; param?: string; first?: number; total?: BodyField<number> };

/** What `pagedApi` takes. The request's options are those of an HTTP node. */
export interface PagedApiOptions<Context = NodeContext & RowsContext>
  extends Omit<HttpSettings<Context>, "accept" | "pages" | "output"> {
  /** Where a page's rows are. Default: the body is the array. */
  items?: BodyField<readonly object[]>;
  /** Default: by link. An answer that shows a next page in another way fails the node. */
  paging?: Paging;
  /** Requests are spaced evenly, as in `{ requests: 100, per: "1m" }`. */
  rateLimit?: { requests: number; per: Duration };
  /** How often one page is asked for, if it fails in a way that may pass. Default 5. */
  attempts?: number;
  /** The longest that the API may ask to wait. Past that the attempt fails, and frees its slot. Default `"5m"`. */
  maxWait?: Duration;
  /** More pages than this fail the node. Default 100,000. */
  maxPages?: number;
}

const field = z.union([z.string().min(1), codeSchema<(body: Json) => unknown>()], "is neither a path nor a function.");
const param = z.string().min(1);
const schema = httpOptions.omit({ accept: true, pages: true, output: true }).extend({
  items: field.optional(),
  paging: z
    .discriminatedUnion(
      "by",
      [
        z.strictObject({ by: z.literal("link"), link: field.optional() }),
        z.strictObject({ by: z.literal("cursor"), param, cursor: field }),
        z.strictObject({
          by: z.enum(["offset", "page"]),
          param: param.optional(),
          first: z.int().min(0).optional(),
          total: field.optional(),
        }),
      ],
      'is not "link", "cursor", "offset" or "page".',
    )
    .default({ by: "link" }),
  rateLimit: z.strictObject({ requests: z.number().positive(), per: delaySchema }).optional(),
  attempts: z.int().min(1).max(100).default(5),
  maxWait: delaySchema.prefault("5m"),
  maxPages: z.int().min(1).default(100_000),
});

export type ApiSettings = z.output<typeof schema>;

/**
 * Reads every page of a REST API, as a sync's `from.rows`. It waits as the API asks, and asks again for a page that fails.
 *
 * @example
 * ```ts
 * node.sync("load", {
 *   from: { rows: pagedApi({ url: "https://api.example.com/orders", bearerEnv: "SHOP_TOKEN", items: "data" }) },
 *   to: { connection: warehouse, table: "orders", mode: "upsert", key: ["id"] },
 * });
 * ```
 */
export function pagedApi<Context extends NodeContext<unknown, unknown> = NodeContext & RowsContext>(
  options: PagedApiOptions<Context>,
): (context: Context) => AsyncGenerator<Row[]> {
  const { data: settings, error } = schema.safeParse(options);
  const faults = settings
    ? [...faultsOf(settings)]
    : error.issues.map(({ path, message }) => `${path.join(".")} ${message}`.trim());
  if (!settings || faults.length > 0) throw new Refusal("invalid", `pagedApi: ${faults.join(" ")}`);
  const rows = async function* (context: Context): AsyncGenerator<Row[]> {
    const { readPages } = await import("./pages.ts");
    yield* readPages(settings, context as NodeContext);
  };
  // `diff` and the console show a function by its text.
  const shown = (_key: string, value: unknown): unknown => (typeof value === "function" ? String(value) : value);
  carryVariables(rows, options, schema);
  return Object.assign(rows, { toString: () => `pagedApi(${JSON.stringify(options, shown)})` });
}
