// PagerDuty's Events API v2.
import { createHash } from "node:crypto";
import { clipToBytes, type Delivery, type Message, postJson } from "../../../extend.ts";
import type { PagerDutySettings } from "./declare.ts";

const ENDPOINTS = { us: "https://events.pagerduty.com/v2/enqueue", eu: "https://events.eu.pagerduty.com/v2/enqueue" };
const SUMMARY_BYTES = 1024;
const TEXT_BYTES = 65_536;
const SEVERITIES: Partial<Record<Message["kind"], PagerDutySettings["severity"]>> = {
  blocked: "warning",
  stale: "warning",
  slow: "warning",
  retry: "warning",
  "dirty-rows": "warning",
  success: "info",
};

export async function send(delivery: Delivery<PagerDutySettings>): Promise<void> {
  const { settings, message, signal, secret, secretUrl } = delivery;
  const url = settings.urlEnv ? secretUrl(settings.urlEnv) : new URL(ENDPOINTS[settings.region ?? "us"]);
  const event = {
    routing_key: secret(settings.keyEnv),
    // A key may have 255 characters, which long names could pass.
    dedup_key: createHash("sha256")
      .update(message.incident ?? message.id)
      .digest("hex"),
    ...(message.kind === "recovered" ? { event_action: "resolve" } : triggerOf(message, settings)),
  };
  await postJson(url, JSON.stringify(event), { signal });
}

function triggerOf(message: Message, { severity = "error" }: PagerDutySettings): object {
  const { project, task, period, title, text, link } = message;
  const kind = message.notices?.[0]?.kind ?? message.kind;
  return {
    event_action: "trigger",
    payload: {
      summary: clipToBytes(`${title}${text.trim() && `: ${text.trim().split("\n", 1)[0]}`}`, SUMMARY_BYTES),
      source: `${project}/${task}`,
      severity: SEVERITIES[kind] ?? severity,
      component: task,
      group: project,
      class: kind,
      custom_details: { period, text: clipToBytes(text, TEXT_BYTES) },
    },
    client: "Tidegate",
    ...(link && { client_url: link, links: [{ href: link, text: "Open in Tidegate" }] }),
  };
}
