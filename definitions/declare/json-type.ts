type Unserialisable =
  bigint | symbol | Date | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown> | ((...parameters: never[]) => unknown);

/** The parts of a type that JSON cannot carry. It stops at six levels, so that recursive types end. */
type NotJson<Value, Depth extends 0[] = []> = Value extends Unserialisable
  ? unknown extends Value
    ? never
    : Value
  : Depth["length"] extends 6
    ? never
    : Value extends readonly (infer Item)[]
      ? NotJson<Item, [...Depth, 0]>
      : Value extends object
        ? NotJson<Value[keyof Value], [...Depth, 0]>
        : never;

/** Adds nothing to a node's options if its output is JSON, and otherwise a property that says what is wrong. */
export type MustBeJson<Output> = [NotJson<Awaited<Output>>] extends [never]
  ? unknown
  : { "run must return JSON, which this is not": NoInfer<NotJson<Awaited<Output>>> };
