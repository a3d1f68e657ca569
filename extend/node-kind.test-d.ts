// Checked by `tsc`, and never run.
import { task } from "tidegate";
import {
  type Computed,
  type ContextOf,
  codeSchema,
  compute,
  computedSchema,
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
} from "tidegate/extend";
import { expectTypeOf } from "vitest";
import { z } from "zod";

const count = defineNodeKind({
  name: "count",
  options: z.object({
    path: computedSchema(z.string(), "a path"),
    limit: z.int().default(10),
    pause: delaySchema.optional(),
    nested: z.object({ keep: codeSchema<(context: NodeContext & { line: string }) => boolean>() }).optional(),
    plain: codeSchema<(line: string) => string>().optional(),
  }),
  check: (settings) => void expectTypeOf(settings.limit).toEqualTypeOf<number>(),
  load: async () => ({
    run: async ({ settings, context }) => ({ path: await compute(settings.path, context), lines: settings.limit }),
  }),
});

const nothing = defineNodeKind({ name: "nothing", options: z.object({}), load: async () => ({ run: () => 1 }) });

type EchoMethod<Params> = <Value, After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> & { value(context: ContextOf<After, J, Params>): Value },
) => NodeHandle<Value>;
interface EchoSignature extends NodeSignature {
  method: EchoMethod<this["params"]>;
}
const echo: NodeKind<{ value: Computed<unknown> }, EchoSignature> = defineNodeKind({
  name: "echo",
  options: z.object({ value: codeSchema() }),
  load: async () => ({ run: ({ settings, context }) => compute(settings.value, context) }),
});

task("typed", {
  params: z.object({ folder: z.string() }),
  nodes(node) {
    const first = node("first", { run: () => ({ file: "a.csv" }) });
    const counted = node.use(count)("counted", {
      after: { first },
      pause: "2m",
      path({ input, params }) {
        expectTypeOf(params).toEqualTypeOf<{ folder: string }>();
        expectTypeOf(input.first).toEqualTypeOf<{ file: string }>();
        // @ts-expect-error: it is not in `after`.
        input.other;
        return input.first.file;
      },
      nested: { keep: ({ input, line }) => line === input.first.file },
      plain: (line) => line.trim(),
    });
    expectTypeOf(counted).toEqualTypeOf<NodeHandle<{ path: string; lines: number }>>();
    expectTypeOf(node.use(nothing)("nothing", { after: { first } })).toEqualTypeOf<NodeHandle<number>>();
    const echoed = node.use(echo)("echoed", {
      after: { counted },
      value: ({ input, params }) => ({ [params.folder]: input.counted.lines }),
    });
    expectTypeOf(echoed).toEqualTypeOf<NodeHandle<Record<string, number>>>();

    // @ts-expect-error: `path` is missing.
    node.use(count)("a", {});
    // @ts-expect-error: there is no such option.
    node.use(count)("b", { path: "a", limt: 1 });
    // @ts-expect-error: a path is text.
    node.use(count)("c", { path: () => 1 });
    // @ts-expect-error: it is not a duration.
    node.use(count)("d", { path: "a", pause: 5 });
  },
});
