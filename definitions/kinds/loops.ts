import { z } from "zod";
import type { NodeContext } from "../context.ts";
import { type Duration, delaySchema } from "../duration.ts";
import { codeSchema } from "../function-node.ts";
import type { ContextOf, Edges, Join, NodeHandle, NodeKind, NodeOptions, NoEdges } from "../node.ts";
import { type Computed, computedSchema, sourceOfOptions } from "./computed.ts";

/** For the items of a `forEach`, and the rounds of a `while`. */
export const LOOP_LIMIT = 100_000;
const MOST_CONCURRENT = 100;
const DEFAULT_ROUNDS = 1000;

export interface ForEachSettings<Context = NodeContext, Item = unknown, Output = unknown> {
  items: Computed<readonly Item[], Context>;
  /** How many items run at once. Default: 1. */
  concurrency?: number;
  run(context: Context & { item: Item; index: number }): Output;
}

/** A list cannot hold `undefined` as JSON. */
type Listed<Output> = Output extends void ? null : Output;

export type ForEachMethod<Params> = <Item, Output, After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> & ForEachSettings<ContextOf<After, J, Params>, Item, Output>,
) => NodeHandle<Listed<Awaited<Output>>[]>;

export const forEachKind: NodeKind<ForEachSettings & { concurrency: number }> = {
  name: "forEach",
  options: z.strictObject({
    items: computedSchema(z.array(z.unknown()), "a list"),
    concurrency: z.int().min(1).max(MOST_CONCURRENT).default(1),
    run: codeSchema<ForEachSettings["run"]>(),
  }),
  source: (settings, context) => sourceOfOptions({ ...settings }, context),
};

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

export const whileKind: NodeKind<Required<WhileSettings> & { delay: number }> = {
  name: "while",
  options: z.strictObject({
    initial: z.custom((value) => value !== undefined, "is missing. Give the state before the first round, or null."),
    condition: codeSchema<WhileSettings["condition"]>(),
    run: codeSchema<WhileSettings["run"]>(),
    maxRounds: z.int().min(1).max(LOOP_LIMIT).default(DEFAULT_ROUNDS),
    delay: delaySchema.refine((ms) => !(ms > 86_400_000), "is over the limit of one day.").default(0),
  }),
  source: ({ delay, ...settings }, context) => sourceOfOptions({ ...settings, delayMs: delay }, context),
};
