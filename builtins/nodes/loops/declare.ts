import { z } from "zod";
import {
  type Computed,
  type ContextOf,
  codeSchema,
  computedSchema,
  type Duration,
  defineNodeKind,
  delaySchema,
  type Edges,
  type Join,
  type NodeContext,
  type NodeHandle,
  type NodeKind,
  type NodeOptions,
  type NodeSignature,
  type NoEdges,
  sourceOfOptions,
} from "../../../extend.ts";
import { LOOP_LIMIT, MAX_SPREAD } from "./limits.ts";

const MAX_CONCURRENT = 100;
const DEFAULT_ROUNDS = 1000;

export interface ForEachSettings<Context = NodeContext, Item = unknown, Output = unknown> {
  items: Computed<readonly Item[], Context>;
  /** How many items run at once, in each share if the loop is spread. Default: 1. */
  concurrency?: number;
  /** Whether the other items start after one has failed. Either way the node then fails. Default: `"stop"`. */
  onFailure?: "stop" | "continue";
  /** Deals the items into this many shares, each of which any worker may take. Default: 1. */
  spread?: number;
  run(context: Context & { item: Item; index: number }): Output;
}

/** A list cannot hold `undefined` as JSON. */
type Listed<Output> = Output extends void ? null : Output;

export type ForEachMethod<Params> = <Item, Output, After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> & ForEachSettings<ContextOf<After, J, Params>, Item, Output>,
) => NodeHandle<Listed<Awaited<Output>>[]>;

export interface ForEachSignature extends NodeSignature {
  method: ForEachMethod<this["params"]>;
}

export const forEachKind: NodeKind<Required<ForEachSettings>, ForEachSignature> = defineNodeKind({
  name: "forEach",
  options: z.strictObject({
    items: computedSchema(z.array(z.unknown()), "a list"),
    concurrency: z.int().min(1).max(MAX_CONCURRENT).default(1),
    onFailure: z.enum(["stop", "continue"]).default("stop"),
    spread: z.int().min(1).max(MAX_SPREAD).default(1),
    run: codeSchema<ForEachSettings["run"]>(),
  }),
  // Defaults that 0.1.0 lacked are left out, so that its loops do not show as changed.
  source: ({ onFailure, spread, ...settings }, context) =>
    sourceOfOptions(
      { ...settings, ...(onFailure !== "stop" && { onFailure }), ...(spread > 1 && { spread }) },
      context,
    ),
  load: async () => ({ run: (await import("./for-each.ts")).runForEach }),
});

export interface WhileSettings<Context = NodeContext, State = unknown> {
  /** The state before the first round. */
  initial: Computed<State, Context>;
  /** Asked before each round. */
  condition(context: Context & { state: NoInfer<State>; index: number }): boolean | Promise<boolean>;
  /** Gives the next state. */
  run(context: Context & { state: NoInfer<State>; index: number }): NoInfer<State> | Promise<NoInfer<State>>;
  /** The node fails if the condition still holds after this many rounds. Default: 1,000. */
  maxRounds?: number;
}

export type WhileMethod<Params> = <State, After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> &
    WhileSettings<ContextOf<After, J, Params>, State> & {
      /** The pause between rounds. */
      delay?: Duration;
    },
) => NodeHandle<State>;

export interface WhileSignature extends NodeSignature {
  method: WhileMethod<this["params"]>;
}

export const whileKind: NodeKind<Required<WhileSettings> & { delay: number }, WhileSignature> = defineNodeKind({
  name: "while",
  options: z.strictObject({
    initial: z.custom((value) => value !== undefined, "is missing. Give the state before the first round, or null."),
    condition: codeSchema<WhileSettings["condition"]>(),
    run: codeSchema<WhileSettings["run"]>(),
    maxRounds: z.int().min(1).max(LOOP_LIMIT).default(DEFAULT_ROUNDS),
    delay: delaySchema.refine((ms) => !(ms > 86_400_000), "is over the limit of one day.").default(0),
  }),
  source: ({ delay, ...settings }, context) => sourceOfOptions({ ...settings, delayMs: delay }, context),
  load: async () => ({ run: (await import("./run.ts")).runWhile }),
});
