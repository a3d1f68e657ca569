import { describe, test } from "vitest";
import { channel } from "../../index.ts";
import { channelConformance, httpService } from "../../testing.ts";

const unsigned = { urlEnv: "HOOK_URL" };
const signed = { ...unsigned, secretEnv: "HOOK_SECRET" };

// The e-mail channel's run is beside its SMTP server.
describe.each([
  ["webhook", signed, ""],
  ["slack", unsigned, "ok"],
  ["teams", unsigned, ""],
  ["pagerduty", { ...unsigned, keyEnv: "HOOK_SECRET" }, '{"status":"success"}'],
  ["lark", signed, '{"code":0}'],
  ["dingtalk", signed, '{"errcode":0}'],
  ["wecom", unsigned, '{"errcode":0}'],
])("%s", (kind, options, accepted) => {
  const env = (url) => ({
    HOOK_URL: url,
    ...((options.secretEnv || options.keyEnv) && { HOOK_SECRET: "a-signing-secret" }),
  });
  const cases = channelConformance({
    channel: channel("c", { kind, ...options }),
    service: httpService({ env, accepted }),
  });
  for (const { name, run } of cases) test(name, run);
});
