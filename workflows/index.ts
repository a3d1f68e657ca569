export { backfill } from "./backfill.ts";
export { group } from "./group.ts";
export { run } from "./run.ts";
export { tick } from "./tick.ts";
