import { expect, onTestFinished, vi } from "vitest";
import { deliver } from "../../operations/notices/deliver.ts";
import { type Received, recordingServer } from "./http-server.ts";

export const TOKEN = "0f8fad5b-d9cb-469f-a165-70867728950e";
export const message = {
  id: "notice-1",
  kind: "failure",
  project: "retail",
  task: "dw-sales",
  period: "2027-03-01",
  title: "dw-sales failed for 2027-03-01",
  text: "订单 is missing",
  link: "http://127.0.0.1:8080/runs/7?tab=logs&node=load",
} as const;
export const MARKUP = '<!channel> <@U1> @all <at user_id="all">x</at> [a](b) *b* & c';

export function channelAt(kind: string, url: string, secret?: string) {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("CHANNEL_URL", url);
  vi.stubEnv("CHANNEL_SECRET", secret);
  const settings = { urlEnv: "CHANNEL_URL", ...(secret && { secretEnv: "CHANNEL_SECRET" }) };
  const addresses = { from: "Tidegate <tidegate@example.test>", to: ["ops@example.test", "data@example.test"] };
  return { name: "ops", kind, perMinute: 20, settings: kind === "email" ? { ...settings, ...addresses } : settings };
}

export async function posted(kind: string, changes = {}, secret?: string) {
  const { url, received } = await recordingServer((response) => response.end('{"code":0,"errcode":0}'));
  await deliver(channelAt(kind, `${url}/hook?key=${TOKEN}`, secret), { ...message, ...changes });
  expect(received).toHaveLength(1);
  const request = received[0] as Received;
  return { ...request, json: JSON.parse(request.body) };
}
