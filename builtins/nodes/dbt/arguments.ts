// The command line that a node's options make.
import { compute, entriesOf, type NodeCall, NodeFailure, textOf } from "../../../extend.ts";
import type { DbtSettings } from "./declare.ts";

/** Flags that the node gives itself. A second one would replace the first, or widen a retry. */
const OWN_FLAG =
  /^(?:-[sm]|--(?:select|selector|models?|exclude|vars|target-path|log-path|state|no-write-json|project-dir)(?:=|$))/;

export interface DbtArguments {
  /** What every invocation is given. */
  common: string[];
  /** What chooses the nodes, unless an earlier attempt has left some. */
  selection: string[];
  /** The terms of `select`. */
  selected: string[];
}

export async function argumentsOf(call: NodeCall<DbtSettings>): Promise<DbtArguments> {
  const { settings, context } = call;
  const selected = await termsOf(call, "select");
  if (settings.select !== undefined && selected.length === 0) {
    refuse("select is empty, and dbt would take that for the whole project.", "Leave it out to build everything.");
  }
  const more = (await compute(settings.args ?? [], context)).map((value, index) => textOf(value, `args[${index}]`));
  const own = more.find((argument) => OWN_FLAG.test(argument));
  if (own) refuse(`args has ${own}, which the node decides itself.`, "Use the node's options, or take it out.");

  const target = settings.target === undefined ? [] : [textOf(await compute(settings.target, context), "target")];
  return {
    common: [settings.command, ...more, ...flag("--target", target), "--vars", await varsOf(call)],
    selection: [
      ...flag("--select", selected),
      ...flag("--exclude", await termsOf(call, "exclude")),
      ...flag("--selector", settings.selector ? [settings.selector] : []),
    ],
    selected,
  };
}

function flag(name: string, values: string[]): string[] {
  return values.length > 0 ? [name, ...values] : [];
}

async function termsOf({ settings, context }: NodeCall<DbtSettings>, option: "select" | "exclude"): Promise<string[]> {
  const given: unknown[] = [await compute(settings[option] ?? [], context)].flat();
  const terms = given.flatMap((each) => textOf(each, option).split(/\s+/)).filter(Boolean);
  const dashed = terms.find((term) => term.startsWith("-"));
  if (dashed) refuse(`${option} has "${dashed}", which dbt would take for a flag.`, "Give flags in args.");
  return terms;
}

async function varsOf({ settings, context }: NodeCall<DbtSettings>): Promise<string> {
  const { period, partition } = context;
  const vars = { period: period.key, period_start: period.start, period_end: period.end, partition };
  const own = await entriesOf(settings.vars, context);
  const taken = own.find(([name]) => Object.hasOwn(vars, name));
  if (taken) refuse(`vars has "${taken[0]}", which the node sets for the run.`, "Give yours another name.");
  return textOf({ ...vars, ...Object.fromEntries(own) }, "vars");
}

function refuse(message: string, fix: string): never {
  throw new NodeFailure(message, { fix, retry: false });
}
