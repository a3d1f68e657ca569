// Checked by `tsc`, and never run.
import { dimension, event, type Json, plan, schedule, task } from "tidegate";
import { expectTypeOf } from "vitest";
import { z } from "zod";
import { odsUsers, ratesLanded } from "../compile/warehouse.fixture.ts";

const counted = task("counted", {
  params: z.object({ limit: z.number().default(10) }),
  nodes(node) {
    const count = node("count", {
      async run({ params }) {
        expectTypeOf(params).toEqualTypeOf<{ limit: number }>();
        return { rows: params.limit };
      },
    });
    node("all", {
      after: { count, error: count.failed, result: count.always },
      run({ input }) {
        expectTypeOf(input.count).toEqualTypeOf<{ rows: number }>();
        expectTypeOf(input.error).toEqualTypeOf<{ message: string; timedOut: boolean }>();
        expectTypeOf(input.result.output).toEqualTypeOf<{ rows: number } | undefined>();
        // @ts-expect-error: it is not in `after`.
        input.other;
      },
    });
    node("any", {
      after: { count },
      join: "any",
      run: ({ input }) => void expectTypeOf(input.count).toEqualTypeOf<{ rows: number } | undefined>(),
    });
    node("last", {
      after: { count },
      finally: true,
      run: ({ input }) => void expectTypeOf(input.count).toEqualTypeOf<{ rows: number } | undefined>(),
    });
    node("either", {
      after: { count },
      join: "any",
      finally: false,
      run: ({ input }) => void expectTypeOf(input.count).toEqualTypeOf<{ rows: number } | undefined>(),
    });
    node("not-last", {
      after: { count },
      finally: false,
      run: ({ input }) => void expectTypeOf(input.count).toEqualTypeOf<{ rows: number }>(),
    });
    // @ts-expect-error: only a branch has cases.
    count.when("big");
    // @ts-expect-error: a Date is not JSON.
    node("dated", { run: ({ period }) => ({ spans: [{ start: period.start }] }) });
    return { count };
  },
});

task("reader", {
  async run(context) {
    expectTypeOf(context.event(ratesLanded)).toEqualTypeOf<{ uri: string }>();
    expectTypeOf(context.occurrences(ratesLanded)).toEqualTypeOf<
      { period: string; partition?: Readonly<Record<string, string>>; payload: { uri: string } }[]
    >();
    expectTypeOf(context.event(event("bare"))).toEqualTypeOf<Json>();
    expectTypeOf((await context.upstream(odsUsers))[0]?.outputs.run).toEqualTypeOf<number | undefined>();
    expectTypeOf((await context.upstream(counted))[0]?.outputs.count).toEqualTypeOf<{ rows: number } | undefined>();
    // @ts-expect-error: the payload has another type.
    await context.send(ratesLanded, { payload: { uri: 1 } });
  },
});

interface Tree {
  size?: number;
  branches: Tree[];
}
task("tree", { run: (): Tree => ({ branches: [] }) });
task("parsed", { run: () => JSON.parse("{}") });
task("json", { run: (): Json => null });
task("unknown", { run: async (): Promise<unknown> => null });
task("throws", { run: () => Promise.reject(new Error("no")) });

const layered = plan("layered", { groups: (group) => ({ first: group("first", { tasks: [counted, odsUsers] }) }) });
task("windows", {
  after: [layered.groups.first.failed.over("day", -1), counted.over("week", 0).always, ratesLanded.over("day", -6, 0)],
  timeout: "1h30m",
  run() {},
});

// @ts-expect-error: a bigint is not JSON.
task("big", { run: async () => 1n });
// @ts-expect-error: an input is a handle.
task("by-name", { after: ["counted"], run() {} });
// @ts-expect-error: an event has no outcome.
task("event-failed", { after: [ratesLanded.over("day", 0).failed], run() {} });
// @ts-expect-error: not a duration.
task("slow", { timeout: "1 hour", run() {} });
// @ts-expect-error: not an option.
task("typo", { retries: 3, run() {} });
// @ts-expect-error: one of the two.
task("both", { run() {}, nodes() {} });
// @ts-expect-error: a weekly schedule needs its days.
schedule("weekly", { every: "week", at: "02:00" });

const tenant = dimension("tenant");
const region = dimension("region", { values: ["eu", "us"] });
task("one-dimension", {
  per: tenant,
  run({ partition, params }) {
    expectTypeOf(partition).toEqualTypeOf<{ readonly tenant: string }>();
    return { partition, params };
  },
});
task("two-dimensions", {
  per: [tenant, region],
  params: z.object({ limit: z.number().default(10) }),
  nodes(node) {
    node("read", { run: ({ partition, params }) => `${partition.region} ${params.limit.toFixed()}` });
    // @ts-expect-error: not one of its dimensions.
    node.shell("copy", { script: "true", args: ({ partition }) => [partition.shop] });
  },
});
