import { z } from "zod";
import { BUILT_IN_CHANNELS, builtInChannel } from "../../builtins/channels/kinds.ts";
import { type ChannelKind, MAX_PER_MINUTE } from "../../extend/channel.ts";
import type { ChannelSpec, JsonObject } from "../../rules/manifest.ts";
import { optionOf } from "../declare/declaration.ts";
import type { ChannelHandle } from "../declare/handles.ts";
import type { Report } from "../options/faults.ts";
import { readOptions, readWhole } from "../options/read-options.ts";
import { didYouMean } from "../options/suggest.ts";

const BUILT_IN_NAMES = Object.keys(BUILT_IN_CHANNELS);

const kindSchema = z.unknown().transform((given, context): ChannelKind => {
  const kind = typeof given === "string" ? builtInChannel(given) : given;
  if (typeof optionOf(kind, "load") === "function" && optionOf(kind, "perMinute")) return kind as ChannelKind;
  const names = BUILT_IN_NAMES.map((name) => `"${name}"`).join(", ");
  const hint = typeof given === "string" ? didYouMean(given, BUILT_IN_NAMES) : "";
  context.addIssue(`must be one of ${names}, or what defineChannel() returns.${hint}`);
  return z.NEVER;
});
const channelOptions = z.object({
  kind: kindSchema,
  perMinute: z.int().min(1).max(MAX_PER_MINUTE).optional(),
  digest: z.boolean().optional(),
});
const COMMON_KEYS = Object.keys(channelOptions.shape);
const jsonObject = z.record(z.string(), z.json());

/** Adds the channel's kind to `kinds`, where a worker finds it by the name that the manifest holds. */
export function compileChannel(handle: ChannelHandle, kinds: Map<string, ChannelKind>, report: Report): ChannelSpec {
  const { name, options } = handle;
  const { kind, perMinute, digest } = readOptions(channelOptions, options, report);
  if (!kind) return { name, kind: "unknown", perMinute: 1, settings: {} };
  if ((kinds.get(kind.name) ?? builtInChannel(kind.name) ?? kind) !== kind) {
    report(
      `another kind of channel is also named "${kind.name}". Rename one, or install only one copy of its package.`,
    );
  }
  kinds.set(kind.name, kind);

  const own = Object.fromEntries(Object.entries(options as object).filter(([key]) => !COMMON_KEYS.includes(key)));
  const read = Object.entries(readWhole(kind.options, own, report, COMMON_KEYS) ?? {});
  const settings = jsonObject.safeParse(Object.fromEntries(read.filter(([, value]) => value !== undefined)));
  for (const { path } of settings.error?.issues ?? []) {
    report(
      `${String(path[0])} is not JSON. A channel's options are deployed, so they cannot hold a function or a date.`,
    );
  }
  return {
    name,
    kind: kind.name,
    perMinute: perMinute ?? kind.perMinute,
    ...(digest === false && { digest }),
    ...(kind.incidents && { incidents: true }),
    settings: (settings.data ?? {}) as JsonObject,
  };
}
