import { readDuration } from "../../rules/manifest/duration.ts";
import { Refusal } from "../../rules/refusal.ts";

export type Environment = Record<string, string | undefined>;

/** A duration from the environment, in milliseconds. `limits` are durations too, and `most` may be "forever". */
export function durationSetting(
  env: Environment,
  name: string,
  limits: { usual: string; least: string; most: string },
): number {
  const read = (text: string): number =>
    text === "forever" ? Number.POSITIVE_INFINITY : (readDuration(text) ?? Number.NaN);
  const text = env[name]?.trim().toLowerCase() || limits.usual;
  const ms = read(text);
  if (ms >= read(limits.least) && ms <= read(limits.most)) return ms;
  throw new Refusal(
    "invalid",
    `${name} is "${text}", which is not a duration from ${limits.least} to ${limits.most}.`,
    {
      fix: `Write it like its default, ${limits.usual}.`,
    },
  );
}
