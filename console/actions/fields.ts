// The fields that several actions share, each with the way to read it.
import type { Run } from "../client/types.ts";
import { type Body, type Field, parsedJson, type Typed } from "./action.ts";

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
};

export const CHECK_INPUTS: Field = {
  name: "checkInputs",
  label: "Wait for the inputs first",
  kind: "check",
  rare: true,
};

export function periodField(name: string, label: string, initial?: string): Field {
  return { name, label, initial, required: true, placeholder: "yyyy-MM-dd" };
}

export function runChoices({ downstream, params }: Typed): Pick<Body<"run">, "downstream" | "params"> {
  return { downstream: downstream as Run["downstream"], params: parsedJson("Parameters", params) };
}

export function isChecked(typed: string | undefined): true | undefined {
  return typed ? true : undefined;
}
