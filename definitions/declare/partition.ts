// How a task's `per` types the `partition` of its nodes.
import { Declaration } from "./declaration.ts";

/** A declared dimension. Name it in the `per` of a task or an event. */
export class DimensionHandle<Name extends string = string> extends Declaration {
  declare readonly types?: { name: Name };
  readonly kind = "dimension";
}

declare const DIMENSIONS: unique symbol;

/** Every kind of node is given its task's `Params` type, so the names of the dimensions travel in that. */
export type Per<Params, Names extends string> = [Names] extends [never]
  ? Params
  : Params & { readonly [DIMENSIONS]?: Names };

/** A run's member of each dimension. */
export type PartitionOf<Params> = typeof DIMENSIONS extends keyof Params
  ? { readonly [Name in NonNullable<Params[typeof DIMENSIONS]> & string]: string }
  : { readonly [name: string]: string };
