import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import type { KindContext } from "../../extend/kind-context.ts";
import type { NodeKind } from "../../extend/node-kind.ts";
import { delaySchema, durationSchema } from "../../rules/manifest/duration.ts";
import { LIMITS } from "../../rules/manifest/limits.ts";
import { joinSchema, nameSchema } from "../../rules/manifest/values.ts";
import type { EdgeSpec, RetrySpec } from "../../rules/manifest.ts";
import { nodeSourceWithoutSecrets } from "../code/written-secrets.ts";
import type { DeclaredNode, NodeDeclaration } from "../declare/declared.ts";
import { Edge } from "../declare/node.ts";
import { placeOf } from "../declare/site.ts";
import { compareText, messageOf, type Report } from "../options/faults.ts";
import { isolateSchema, isolationOf } from "../options/isolate.ts";
import { readOptions, readWhole } from "../options/read-options.ts";
import { didYouMean } from "../options/suggest.ts";
import { notingVariables } from "../options/variables.ts";
import type { Compilation, Named } from "./compilation.ts";

export const ONE_TRY: RetrySpec = { attempts: 1, delayMs: 10_000, backoff: 2, maxDelayMs: 3_600_000 };

/** Nothing else stops a `finally` node, so it always has a timeout. */
const FINALLY_TIMEOUT_MS = 600_000;

export const retrySchema = z
  .strictObject({
    attempts: z.int().min(1).max(LIMITS.attempts),
    delay: delaySchema.optional(),
    backoff: z.number().min(1).max(100).optional(),
    maxDelay: delaySchema.optional(),
  })
  .refine(({ delay = 0, maxDelay = delay }) => !(maxDelay < delay), "has a maxDelay below its delay.")
  .transform(({ attempts, delay, backoff = ONE_TRY.backoff, maxDelay }): RetrySpec => {
    const delayMs = delay ?? Math.min(ONE_TRY.delayMs, maxDelay ?? ONE_TRY.delayMs);
    return { attempts, delayMs, backoff, maxDelayMs: maxDelay ?? Math.max(ONE_TRY.maxDelayMs, delayMs) };
  });

const edgeSchema = z.instanceof(Edge, { error: "is not a node. Use what node() returns." });
const nodeOptions = z.object({
  after: z.record(z.string(), edgeSchema, { error: "must name each node, as in after: { extract }." }).optional(),
  join: joinSchema.optional(),
  retry: retrySchema.optional(),
  timeout: durationSchema.optional(),
  finally: z.boolean().optional(),
  optional: z.boolean().optional(),
  idempotent: z.boolean().optional(),
  isolate: isolateSchema.optional(),
  quick: z.boolean().optional(),
  disabled: z.boolean().optional(),
  resourceGroup: nameSchema.optional(),
});
const COMMON_KEYS = Object.keys(nodeOptions.shape);

export interface NodeOwner {
  dimensions: readonly string[];
  retry: RetrySpec;
  reporter(node: NodeDeclaration): Report;
}

/** A handle exists only once its node is declared, so the nodes are already in order and cannot loop. */
export function compileNodes(
  declarations: NodeDeclaration[],
  owner: NodeOwner,
  compilation: Compilation,
): Map<string, DeclaredNode> {
  const names = new Map<string, Named>();
  const siblings = new Set<object>(declarations);
  const nodes = new Map<string, DeclaredNode>();
  for (const declaration of declarations) {
    const report = owner.reporter(declaration);
    const { name, kind, site } = declaration;
    const unique = compilation.claimName(declaration, names, report);
    const common = readOptions(nodeOptions, declaration.options, report);
    if (typeof declaration.options !== "object" || declaration.options === null) continue;
    const options: Record<string, unknown> = { ...declaration.options };
    const own = Object.fromEntries(Object.entries(options).filter(([key]) => !COMMON_KEYS.includes(key)));
    const [settings, variables] = notingVariables(() => readWhole(kind.options, own, report, COMMON_KEYS));
    const after = Object.entries(common.after ?? {}).flatMap(([as, edge]): EdgeSpec[] => {
      const sibling = siblings.has(edge.from);
      if (!sibling) report(`after.${as} is a node of another task. To wait for that task, use after on this one.`);
      const from = sibling ? nodes.get(edge.from.name) : undefined;
      if (!from) return [];
      checkCase(edge, from, report);
      return [{ as, node: edge.from.name, on: edge.on, when: edge.case }];
    });
    const idempotent = common.idempotent ?? (settings === undefined || (kind.idempotent?.(settings) ?? true));
    if (common.quick && !idempotent) report("a quick node may run twice, so it must be idempotent.");
    if (common.quick && common.resourceGroup) report("a quick node cannot have a resourceGroup. Remove one of them.");
    if (settings === undefined || !unique) continue;
    const directory = dirname(placeOf(site).file);
    const invoked = kind.invokes?.(settings);
    const approvers = kind.approvers?.(settings);
    const spec = {
      name,
      kind: kind.name,
      source: nodeSourceWithoutSecrets(
        checkedSource(kind, settings, {
          ...kindContext(declaration, directory, compilation, report),
          dimensions: owner.dimensions,
        }),
      ),
      after: after.sort((a, b) => compareText(a.as, b.as)),
      join: common.join ?? "all",
      retry: common.retry ?? owner.retry,
      timeoutMs: common.timeout ?? (common.finally ? FINALLY_TIMEOUT_MS : null),
      optional: common.optional ?? false,
      idempotent,
      quick: common.quick ?? false,
      disabled: common.disabled ?? false,
      resourceGroup: common.resourceGroup ?? null,
      invokes: invoked ? compilation.refer(invoked) : null,
      ...(approvers && { approvers: [...approvers] }),
      ...(common.finally && { finally: true as const }),
      ...(common.isolate && { isolate: isolationOf(common.isolate) }),
    };
    nodes.set(name, { spec, kind, options, settings, variables, directory });
  }
  return nodes;
}

/** A kind may come from any package, so what it throws is a fault of the node, and does not end the check. */
function checkedSource(kind: NodeKind, settings: unknown, context: KindContext): string {
  try {
    const checking: unknown = kind.check?.(settings, context);
    if (checking instanceof Promise) {
      checking.catch(() => {});
      throw new Error("its check is async, so its faults would come too late. Make it synchronous.");
    }
    return kind.source(settings, context);
  } catch (error) {
    context.fault(`the kind "${kind.name}" could not check it: ${messageOf(error)}`);
    return "";
  }
}

function checkCase(edge: Edge, from: DeclaredNode, report: Report): void {
  if (edge.case === null) return;
  const cases = from.kind.cases?.(from.settings);
  if (!cases) report(`"${from.spec.name}" is not a branch, so it has no when().`);
  else if (!cases.includes(edge.case)) {
    const hint = didYouMean(String(edge.case), cases) || ` Its cases are ${cases.join(", ")}.`;
    report(`the branch "${from.spec.name}" has no case "${edge.case}".${hint}`);
  }
}

function kindContext(
  { site }: NodeDeclaration,
  directory: string,
  compilation: Compilation,
  fault: Report,
): Omit<KindContext, "dimensions"> {
  return {
    fault,
    include: (declaration) => compilation.include(declaration),
    sourceOf: (code) => site.locator.sourceOf(site, code),
    readFile(path) {
      const file = resolve(directory, path);
      compilation.files.add(file);
      try {
        return new TextDecoder().decode(readFileSync(file));
      } catch (error) {
        fault(`cannot read "${path}", relative to this file: ${messageOf(error)}`);
        return "";
      }
    },
  };
}
