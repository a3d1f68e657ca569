// Checked by `tsc`, and never run.
import { channel } from "tidegate";
import { defineChannel, envNameSchema } from "tidegate/extend";
import { z } from "zod";

const pager = defineChannel({
  name: "pager",
  options: z.object({ urlEnv: envNameSchema, team: z.enum(["data", "web"]).default("data") }),
  perMinute: 30,
  load: async () => ({ send: async ({ settings }) => void settings.team.toUpperCase() }),
});

channel("a", { kind: pager, urlEnv: "A", perMinute: 5 });
channel("b", { kind: "lark", urlEnv: "A", secretEnv: "B" });
channel("c", { kind: "email", urlEnv: "A", from: "a@example.com", to: ["b@example.com"] as const });
// @ts-expect-error: there is no such team.
channel("d", { kind: pager, urlEnv: "A", team: "ops" });
// @ts-expect-error: `urlEnv` is missing.
channel("e", { kind: pager });
// @ts-expect-error: there is no such option.
channel("f", { kind: pager, urlEnv: "A", taem: "data" });
// @ts-expect-error: Slack's messages are not signed.
channel("g", { kind: "slack", urlEnv: "A", secretEnv: "B" });
// @ts-expect-error: `to` is missing.
channel("h", { kind: "email", urlEnv: "A", from: "a@example.com" });
// @ts-expect-error: only a built-in kind can be named in text.
channel("i", { kind: "pager", urlEnv: "A" });
