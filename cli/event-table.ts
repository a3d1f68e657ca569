// Turns a table of events, as people keep one in a spreadsheet, into a module of declarations.
import { z } from "zod";
import { columnKey } from "../builtins/formats/csv/read-table.ts";
import { zoneSchema } from "../definitions/options/values.ts";
import { durationSchema } from "../rules/manifest/duration.ts";
import { descriptionSchema, grainSchema, nameSchema } from "../rules/manifest/values.ts";
import { Refusal } from "../rules/refusal.ts";
import { plain } from "./text.ts";

const MAX_EVENTS = 5000;
const FAULTS_SHOWN = 50;
const FIX = 'The columns are name, cycle, validFor, timeZone and description, as in: rates-landed,day,36h,UTC,"Rates".';

const HEADERS = {
  name: ["name", "event", "eventname"],
  cycle: ["cycle", "frequency"],
  validFor: ["validfor", "validity"],
  timeZone: ["timezone", "zone"],
  description: ["description"],
};
type Field = keyof typeof HEADERS;
const FIELDS = Object.keys(HEADERS) as Field[];

const CYCLES: Record<string, string> = { minutely: "minute", hourly: "hour", daily: "day", queue: "", none: "" };
const UNIT_WORDS = /(?<=\d)(?:(s)ec(?:ond)?|(m)in(?:ute)?|(h)(?:ou)?r|(d)ay)s?/g;
const SPELLINGS: Partial<Record<Field, (text: string) => string>> = {
  cycle: (text) => (Object.hasOwn(CYCLES, text) ? (CYCLES[text] as string) : text),
  validFor: (text) => (text === "forever" ? "" : text.replace(UNIT_WORDS, "$1$2$3$4")),
};

const rowSchema = z.object({
  name: z.string("is empty.").pipe(nameSchema),
  cycle: z.enum(grainSchema.options, "is not minute, hour, day or queue.").optional(),
  validFor: durationSchema.optional(),
  timeZone: zoneSchema.optional(),
  description: descriptionSchema.optional(),
});

export type EventRow = { name: string } & Partial<Record<Field, string>>;
type Row = { line: number; cells: string[] };

/** Reports all faults at once. `ignored` are the headers that mean nothing here. */
export function readEvents(rows: Row[]): { events: EventRow[]; ignored: string[] } {
  const fieldOf = (cell: string): Field | undefined => FIELDS.find((field) => HEADERS[field].includes(columnKey(cell)));
  const start = rows.findIndex(({ cells }) => cells.map(fieldOf).includes("name"));
  const header = rows[start]?.cells ?? [];
  const columns = header.map(fieldOf);
  const body = rows.slice(start + 1).filter(({ cells }) => cells.join() !== header.join());
  for (const field of FIELDS) {
    const count = columns.filter((each) => each === field).length;
    // Without `cycle`, every event would silently become a queue.
    if (count > 1 || (count === 0 && (field === "name" || field === "cycle")))
      throw new Refusal("invalid", `The table needs one "${field}" column, and has ${count}.`, { fix: FIX });
  }
  if (body.length === 0) throw new Refusal("invalid", "There are no events under the header.", { fix: FIX });
  if (body.length > MAX_EVENTS)
    throw new Refusal("too-large", `There are ${body.length} events; the limit is ${MAX_EVENTS}.`, {
      fix: "Split the file.",
    });

  const faults: string[] = [];
  const lines = new Map<string, number>();
  const events = body.map(({ line, cells }) => {
    const event = eventOf(columns, cells);
    for (const { path, message } of rowSchema.safeParse(event).error?.issues ?? []) {
      const value = event[path[0] as Field]?.slice(0, 60);
      faults.push(`line ${line}: ${String(path[0])}${value ? ` ${JSON.stringify(value)}` : ""} ${message}`);
    }
    if (cells.slice(header.length).some(Boolean))
      faults.push(`line ${line}: it has more cells than the header. Quote the description.`);
    if (event.name && lines.has(event.name))
      faults.push(`line ${line}: "${event.name}" is also on line ${lines.get(event.name)}.`);
    lines.set(event.name, line);
    return event;
  });
  if (faults.length > 0)
    throw new Refusal("invalid", `Nothing was written:\n${faults.slice(0, FAULTS_SHOWN).join("\n")}`, { fix: FIX });
  return { events, ignored: header.filter((cell) => cell !== "" && !fieldOf(cell)) };
}

function eventOf(columns: (Field | undefined)[], cells: string[]): EventRow {
  const entries = FIELDS.map((field) => {
    const text = (cells[columns.indexOf(field)] ?? "").normalize().replaceAll("\r\n", "\n");
    return [field, SPELLINGS[field]?.(text.toLowerCase().replace(/(?<!\d)\s+|\s+(?!\d)/g, "")) ?? text];
  });
  return Object.fromEntries(entries.filter(([, text]) => text !== ""));
}

/** Everything from the table is written as a string literal, or as an identifier made of letters and digits. */
export function eventsModule(events: EventRow[]): string {
  const literal = (text: string): string => plain(JSON.stringify(text));
  const uses = new Map<string, number>();
  const declarations = events.map(({ name, ...options }) => {
    const camel = name.replace(/(?:_|\P{ID_Continue})+(\p{ID_Continue}?)/gu, (_all, next: string) =>
      next.replace(/[a-z]/, (letter) => letter.toUpperCase()),
    );
    // The suffix keeps it clear of reserved words, and of the import.
    const identifier = `${/^\p{ID_Start}/u.test(camel) ? "" : "_"}${camel}Event`;
    const use = (uses.get(identifier) ?? 0) + 1;
    uses.set(identifier, use);
    const fields = Object.entries(options).map(([field, text]) => `  ${field}: ${literal(text)},\n`);
    const given = fields.length > 0 ? `, {\n${fields.join("")}}` : "";
    return `export const ${identifier}${use > 1 ? use : ""} = event(${literal(name)}${given});\n`;
  });
  return ['import { event } from "tidegate";\n', ...declarations].join("\n");
}
