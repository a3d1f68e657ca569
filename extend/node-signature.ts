// The types of `node.use(kind)`. They put the node's own `input` and `params` into the options of any kind.
import type { NodeContext } from "../definitions/declare/context.ts";
import type { ContextOf, Edges, Join, NodeHandle, NodeOptions, NoEdges } from "../definitions/declare/node.ts";

/**
 * The type of the function that declares a node of some kind. Extend it if the kind's output depends on its options.
 *
 * @example
 * ```ts
 * type EchoMethod<Params> = <Value, After extends Edges = NoEdges, J extends Join = "all">(
 *   name: string,
 *   options: NodeOptions<After, J> & { value(context: ContextOf<After, J, Params>): Value },
 * ) => NodeHandle<Value>;
 * interface EchoSignature extends NodeSignature {
 *   method: EchoMethod<this["params"]>;
 * }
 * export const echo: NodeKind<EchoSettings, EchoSignature> = defineNodeKind({ name: "echo", options, load });
 * ```
 */
export interface NodeSignature {
  /** Filled in with the parameters of the task that uses the kind. Read it as `this["params"]`. */
  params: unknown;
  /** `(name, options) => NodeHandle<Output>`. */
  method: unknown;
}

/** The function that declares a node of this kind, in a task with these parameters. */
export type NodeMethod<Kind, Params> = Kind extends { signature?: infer Signature extends NodeSignature }
  ? (Signature & { params: Params })["method"]
  : never;

/** The signature of a kind that gives none: its options are `Given`, and its output is `Output`. */
export interface InferredSignature<Given, Output> extends NodeSignature {
  method: <After extends Edges = NoEdges, J extends Join = "all">(
    name: string,
    options: NodeOptions<After, J> & OptionsFor<Given, ContextOf<After, J, this["params"]>>,
  ) => NodeHandle<Output>;
}

/** zod types an object with no keys as one whose every key is `never`, which would refuse `after`. */
type OptionsFor<Given, Context> =
  Given extends Record<string, never> ? unknown : { [Key in keyof Given]: WithContext<Given[Key], Context> };

/** Gives `Context` to each function that takes a `NodeContext`, in an option or in plain objects and lists below it. */
type WithContext<Option, Context> = Option extends (context: infer Taken, ...rest: infer Rest) => infer Result
  ? Taken extends NodeContext
    ? (context: Context & Omit<Taken, keyof NodeContext>, ...rest: Rest) => Result
    : Option
  : Option extends Record<string, unknown> | readonly unknown[]
    ? { [Key in keyof Option]: WithContext<Option[Key], Context> }
    : Option;
