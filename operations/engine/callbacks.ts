// A job's callback. Its token answers one attempt at one node, so a service that holds it can do nothing else.
import { hash, randomBytes } from "node:crypto";
import { z } from "zod";
import { parseRunId } from "../../rules/ledger/ids.ts";
import type { Json } from "../../rules/manifest.ts";
import { type CallbackResult, nodeCalledBack, takeCallback } from "../../rules/nodes/answer.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Services } from "../runtime/services.ts";
import { inspect, transact } from "../runtime/transact.ts";
import { type Held, whileHeld } from "./attempts.ts";

const MAX_TOKENS = 50;
const TOKEN = /^tgc_[\w-]{43}$/;

export const callbackBody = z.strictObject({
  output: z.custom<Json>().optional(),
  error: z.string().min(1).max(4000).optional(),
});
type Body = z.infer<typeof callbackBody>;

export async function openCallback(services: Services, held: Held): Promise<{ url: string; token: string }> {
  if (services.publicUrl === undefined) {
    throw new Refusal("invalid", "A callback needs the address of the API, which this worker does not know.", {
      fix: "Set TIDEGATE_PUBLIC_URL where the worker runs.",
    });
  }
  const token = `tgc_${randomBytes(32).toString("base64url")}`;
  // Earlier tokens stay good: a worker that was lost may have handed one to the job.
  await whileHeld(services, held, (ledger, _run, record) =>
    ledger.nodes.update(record, {
      callbackHashes: [...(record.callbackHashes ?? []), hash("sha256", token)].slice(-MAX_TOKENS),
    }),
  );
  const path = [held.runId, held.node].map(encodeURIComponent).join("/");
  return { url: `${services.publicUrl}/v1/callbacks/${path}`, token };
}

/** The function that takes the job's result, or `undefined` if the token is wrong. A wrong one takes no lock. */
export async function callbackFor(
  services: Services,
  { id, node, token }: { id: string; node: string; token: string },
): Promise<((body: Body) => Promise<"taken" | "repeated">) | undefined> {
  if (!TOKEN.test(token) || !parseRunId(id) || `${id}${node}`.includes("\0")) return undefined;
  const tokenHash = hash("sha256", token);
  const run = await inspect(services, (ledger) => nodeCalledBack(ledger, id, node, tokenHash) && ledger.run(id));
  if (!run) return undefined;
  return (body) =>
    transact(services, run.project, (ledger) => {
      const record = nodeCalledBack(ledger, id, node, tokenHash);
      if (!record) throw new Refusal("conflict", `Node "${node}" no longer waits for this job.`);
      return takeCallback(ledger, record, resultOf(body));
    });
}

function resultOf({ output, error }: Body): CallbackResult {
  if (error === undefined && output !== undefined) return { output };
  if (error !== undefined && output === undefined) return { error };
  throw new Refusal("invalid", "The body must say how the job ended.", {
    fix: 'Send either { "output": VALUE } or { "error": "TEXT" }.',
  });
}
