import { channel } from "tidegate";
import { channelConformance, httpService } from "tidegate/testing";
import { test } from "vitest";
import { ntfy } from "./declare.ts";

const cases = channelConformance({
  channel: channel("phones", { kind: ntfy, urlEnv: "NTFY_URL", topic: "data", tokenEnv: "NTFY_TOKEN" }),
  service: httpService({ env: (url) => ({ NTFY_URL: url, NTFY_TOKEN: "tk_example" }) }),
});
for (const { name, run } of cases) test(name, run);
