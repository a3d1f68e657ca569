import type { z } from "zod";
import type { ChannelSpec, NoticeKind } from "../rules/manifest.ts";
import { Declaration } from "./declaration.ts";
import type { Site } from "./site.ts";

export const NOTICE_KINDS = ["failure", "retry", "timeout", "dirty-rows", "success", "deadline"] as const;

/** Checks the options of one kind of channel, and gives what the manifest holds. */
export type ChannelSchema = z.ZodType<Omit<ChannelSpec, "name">>;

export class ChannelHandle extends Declaration {
  readonly kind = "channel";
  readonly schema: ChannelSchema;

  constructor(name: string, options: unknown, site: Site, schema: ChannelSchema) {
    super(name, options, site);
    this.schema = schema;
  }
}

/** A channel by itself is told of failures, timeouts and missed deadlines. */
export type Notify = ChannelHandle | { channel: ChannelHandle; on?: readonly NoticeKind[] };
