// The fields that several actions share, each with the way to read it.

import type { Grain } from "../../rules/manifest.ts";
import type { Run } from "../client/types.ts";
import type { Action, Body, Field, Typed } from "./action.ts";
import { type Form, withJson } from "./schema-form.ts";

const KEY_FORMATS: Record<Grain, string> = { day: "yyyy-MM-dd", hour: "yyyy-MM-ddTHH", minute: "yyyy-MM-ddTHH:mm" };

export function downstreamField(initial: Run["downstream"], mayWakeNothing = true): Field {
  const choices: Field["choices"] = [
    ["waiting", "Release what is waiting", "What has run already is left alone."],
    ["all", "Run everything downstream again", "To the end of the graph."],
    ["none", "Wake nothing", "It still counts as the period's state."],
  ];
  return {
    name: "downstream",
    label: "Downstream",
    kind: "radio",
    initial,
    choices: choices.filter(([value]) => mayWakeNothing || value !== "none"),
  };
}

export const PARAMS: Field = {
  ...{ name: "params", label: "Parameters", kind: "lines", rare: true },
  placeholder: '{ "name": "value" }',
  hint: "As JSON.",
};

export const REASON: Field = { name: "reason", label: "Reason", placeholder: "Optional; kept in the audit log" };

export const CHECK_INPUTS: Field = {
  name: "checkInputs",
  label: "Wait for the inputs first",
  kind: "check",
  rare: true,
};

export function periodField(name: string, label: string, initial?: string, grain: Grain = "day"): Field {
  return { name, label, initial, required: true, placeholder: KEY_FORMATS[grain] };
}

/** A search also finds names that only resemble what was typed, and an action takes those only if asked to. */
export function offeringFuzzy(actions: Action[], search: string | undefined): Action[] {
  if (search === undefined) return actions;
  const field: Field = {
    name: "fuzzy",
    label: `Also take the tasks whose names only resemble “${search}”`,
    kind: "check",
  };
  return actions.map(
    (action) =>
      ({
        ...action,
        fields: [...(action.fields ?? []), field],
        body: (typed: Typed) => ({ ...action.body(typed), fuzzy: isChecked(typed.fuzzy) }),
      }) as Action,
  );
}

/** `form` is that of the task's parameters, if it has one. */
export function runChoices(typed: Typed, form?: Form): Pick<Body<"run">, "downstream" | "params"> {
  const filled = form?.read(typed) ?? {};
  const params = withJson(Object.keys(filled).length > 0 ? filled : undefined, "Parameters", typed.params);
  return { downstream: typed.downstream as Run["downstream"], params: params as Body<"run">["params"] };
}

export function isChecked(typed: string | undefined): true | undefined {
  return typed ? true : undefined;
}
