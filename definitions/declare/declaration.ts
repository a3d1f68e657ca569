import type { Site } from "./site.ts";

/** What a user declared, as they wrote it. Nothing is checked until it is compiled, so that all faults show at once. */
export abstract class Declaration {
  abstract readonly kind:
    | "task"
    | "plan"
    | "group"
    | "event"
    | "dimension"
    | "schedule"
    | "calendar"
    | "channel"
    | "config";
  readonly name: string;
  readonly options: unknown;
  readonly site: Site;

  constructor(name: string, options: unknown, site: Site) {
    this.name = nameOf(name);
    this.options = options;
    this.site = site;
  }
}

/** Anything but text becomes the empty name, which `check` reports. */
export function nameOf(given: unknown): string {
  return typeof given === "string" ? given : "";
}

export type OneOrMore<Item> = Item | readonly Item[];

/** One option of a declaration that has not been checked yet. */
export function optionOf(options: unknown, key: PropertyKey): unknown {
  return typeof options === "object" && options !== null ? Reflect.get(options, key) : undefined;
}

/** What a builder callback returned, or what it threw. */
export type Built = { returned: unknown } | { thrown: unknown };

/** Calls `options[key](builder)`, if that is a function. */
export function build(options: unknown, key: string, builder: unknown): Built {
  const callback = optionOf(options, key);
  try {
    const returned: unknown = typeof callback === "function" ? callback.call(options, builder) : undefined;
    // An async callback is reported as a fault, so its rejection would add nothing.
    if (returned instanceof Promise) returned.catch(() => undefined);
    return { returned };
  } catch (thrown) {
    return { thrown };
  }
}
