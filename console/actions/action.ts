import type { BodyOf, RouteKey } from "../../api/contract.ts";
import { cell } from "../state/cell.ts";

export type ActionName = RouteKey extends infer Key
  ? Key extends `POST /v1/actions/${infer Name}`
    ? Name
    : never
  : never;
export type Body<Name extends ActionName> = BodyOf<`POST /v1/actions/${Name}`>;

export interface Field {
  name: string;
  label: string;
  /** By default one line of text. */
  kind?: "number" | "date" | "lines" | "check" | "radio" | "select";
  choices?: [value: string, label: string, hint?: string][];
  initial?: string | undefined;
  placeholder?: string | undefined;
  hint?: string;
  required?: boolean;
  /** Another field that, once filled in, makes this one optional. */
  unless?: string;
  /** Kept under "More options". */
  rare?: boolean;
}

/** What was typed, by field. An empty field is missing. */
export type Typed = Record<string, string | undefined>;

/** Something that an operator can do, and what to ask them first. */
export type Action = {
  [Name in ActionName]: {
    name: Name;
    verb: string;
    /** What it acts on, in words. */
    subject: string;
    about: string;
    isDestructive?: boolean;
    fields?: (Field | false | undefined)[];
    /** Reads what the page that offers it may not know, and gives the action with its full choices. */
    complete?: (() => Promise<Action>) | undefined;
    /** Throws if what was typed cannot be read. */
    body(typed: Typed): Body<Name>;
  };
}[ActionName];

/** The action whose dialog is open. */
export const proposed = cell<Action | null>(null);

export function parsedJson<Value>(label: string, text: string | undefined): Value | undefined {
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch (error) {
    throw new Error(`${label} must be JSON. ${(error as Error).message}.`);
  }
}
