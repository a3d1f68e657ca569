import { compute, type NodeCall, NodeFailure, toJson, type Waiting, waitFor } from "../../../extend.ts";
import type { Approval, ApprovalSettings } from "./declare.ts";

export async function run(call: NodeCall<ApprovalSettings>): Promise<Approval | Waiting> {
  const answer = call.job.wait?.answer;
  if (answer?.kind !== "decision") return ask(call);
  const { approved, by, at, note } = answer;
  const sentence = `${by} ${approved ? "approved" : "rejected"} it${note ? `: ${note}` : "."}`;
  if (!approved) throw new NodeFailure(sentence, { retry: false });
  call.context.log(sentence);
  return { by, at: new Date(at).toISOString(), note };
}

async function ask({ settings, context, job, services }: NodeCall<ApprovalSettings>): Promise<Waiting> {
  const { approvers, show = "", channel } = settings;
  const shown = await compute(show, context);
  const text = typeof shown === "string" ? shown : JSON.stringify(toJson(shown, "show"), null, 2);
  const subject = approvers ? `approval by ${approvers.join(" or ")}` : "an approval";
  if (channel && !job.wait) {
    const how = `Decide on the run's page, or with: tidegate approve ${job.runId} --node ${job.node}`;
    await services.notify(channel.name, {
      title: `${job.task}${job.partitionKey ? `[${job.partitionKey}]` : ""} ${job.period.key} waits for ${subject}`,
      text: [text, how].filter(Boolean).join("\n\n"),
    });
  }
  return waitFor(subject, { question: { text, approvers }, repeatable: true });
}
