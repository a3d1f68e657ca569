import { z } from "zod";
import { KINDS } from "../definitions/diff/kinds.ts";
import { previewable } from "../operations/actions/shapes.ts";
import { count, instant } from "../operations/queries/shapes/common.ts";
import type { Manifest } from "../rules/manifest.ts";

export const deployRequest = previewable.extend({
  // Deploying checks it, and reports all its faults at once.
  manifest: (z.looseObject({}) as unknown as z.ZodType<Manifest, Manifest>).describe(
    "What `tidegate deploy` compiles.",
  ),
  commit: z.string().max(100).nullish(),
  changeEnvironment: z.boolean().optional().describe("Allows another environment than the one that is deployed."),
});

const fact = z.union([z.string(), z.array(z.string()), z.null()]);
const periods = z.object({ count, periods: z.array(z.string()) });
const change = z.enum(["added", "changed", "removed", "renamed"]);

export const deployResult = z.object({
  project: z.string(),
  changed: z.boolean().describe("If not, it is deployed already."),
  tasks: z.object({ total: count, added: count, changed: count, removed: count }),
  diff: z
    .object({
      project: z.string(),
      changes: z.array(
        z.object({
          kind: z.enum(KINDS),
          name: z.string(),
          change,
          renamedFrom: z.string().nullable(),
          fields: z.array(z.object({ field: z.string(), before: fact, after: fact })),
        }),
      ),
      downstream: z.array(z.string()),
      runs: z.object({
        from: instant,
        to: instant,
        gained: count,
        lost: count,
        moved: count,
        tasks: z.array(z.object({ task: z.string(), gained: periods, lost: periods, moved: periods })),
      }),
      graph: z.object({
        vertices: z.array(
          z.object({ kind: z.string(), name: z.string(), state: z.enum([...change.options, "downstream"]) }),
        ),
        edges: z.array(z.object({ from: count, to: count })),
        omitted: count,
      }),
    })
    .nullable()
    .describe("For a preview."),
  unsettled: z
    .array(
      z.object({
        task: z.string(),
        from: z.string(),
        through: z.string(),
        count,
        neededBy: z.array(z.string()),
        commands: z.array(z.string()),
      }),
    )
    .describe("Periods from before the first deploy that a coming firing needs."),
  warnings: z.array(z.string()),
});
