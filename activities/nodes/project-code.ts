import type { Compiled } from "../../definitions/compile/compile.ts";
import type { DeclaredTask } from "../../definitions/declare/declared.ts";
import type { Sent } from "../../extend/channel.ts";
import type { Message } from "../../extend/message.ts";
import type { ChannelSpec, Manifest, NodeSpec } from "../../rules/manifest.ts";
import type { NodeJob, NodeOutcome, NodeServices } from "./contract.ts";
import { executeNode } from "./execute.ts";
import { findSecret, refreshSecrets, useSecrets } from "./secrets.ts";

/** One version of a project, as a worker sees it: what is declared, and a way to have its code run. */
export interface ProjectCode {
  manifest: Manifest;
  /** The variables that its declarations read as they loaded. */
  variablesRead?: string[] | undefined;
  /** Makes one attempt at a node. A fault of the node is an outcome, never an exception. */
  runNode(task: string, node: NodeSpec, job: NodeJob, services: NodeServices): Promise<NodeOutcome>;
  /** Makes one attempt to send a message. */
  deliver(channel: ChannelSpec, message: Message): Promise<Sent>;
}

/** Runs the code where it was compiled: in a user's test or a debugger. */
export function inThisProcess({ manifest, tasks, channelKinds, secrets, variablesRead }: Compiled): ProjectCode {
  return {
    manifest,
    variablesRead,
    runNode(task, _node, job, services) {
      useSecrets(secrets);
      return executeNode(tasks.get(task) as DeclaredTask, job, services);
    },
    async deliver(channel, message) {
      const { deliver } = await import("../../operations/notices/deliver.ts");
      useSecrets(secrets);
      await refreshSecrets(false);
      return deliver(channel, message, { kinds: channelKinds, findSecret });
    },
  };
}
