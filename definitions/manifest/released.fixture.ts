// A project that sets every task and node option of manifest format 1, and the versions that Tidegate 0.1.0 gave its
// tasks. Never edit either.

export const RELEASED_PROJECT = {
  "tidegate.config.ts": `import { config } from "tidegate";
export default config({ project: "shop", pools: { db: 2 }, defaults: { owner: "data", logLevel: "warn" } });`,
  "definitions/sales/all.ts": `import { channel, event, schedule, task } from "tidegate";
import { z } from "zod";
const hook = channel("hook", { kind: "webhook", urlEnv: "HOOK_URL" });
const hourly = schedule("hourly", { every: "hour" });
export const landed = event("landed", { cycle: "day", poll: { on: hourly, check: () => null } });
export const plain = task("plain", { run: () => 1 });
export const full = task("full", {
  description: "All of it.", owner: "ada", tags: ["b", "a", "b"], mode: "paused", priority: "high", overlap: "newest",
  renamedFrom: "former", afterPrevious: true, timeout: "1h", deadline: { after: "90m", at: "06:00" }, logLevel: "debug",
  resourceGroup: "big", pool: "db", retry: { attempts: 3 }, notify: hook, after: landed,
  params: z.object({ full: z.boolean().default(false) }),
  nodes(node) {
    const first = node("first", { quick: true, timeout: "5s", optional: true, run: () => 1 });
    node("second", { after: { first }, join: "any", idempotent: false, disabled: true, resourceGroup: "x", run: () => 2 });
    node.invoke("third", { after: { error: first.failed }, retry: { attempts: 2, delay: "1m" }, task: plain });
  },
});`,
};

export const RELEASED_VERSIONS = {
  full: "ef68f2d3a8fd618b9aac",
  "landed.poll": "d9c22401d82407f75b18",
  plain: "e51751363d4e0b184b4e",
};
