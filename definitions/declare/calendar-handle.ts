import type { CalendarSpec } from "../../rules/manifest.ts";
import { Declaration } from "./declaration.ts";
import type { Site } from "./site.ts";

/** A declared calendar of working days. */
export class CalendarHandle extends Declaration {
  readonly kind = "calendar";
  readonly #compile: (handle: CalendarHandle) => CalendarSpec;
  #spec: CalendarSpec | undefined;

  constructor(name: string, options: unknown, site: Site, compile: (handle: CalendarHandle) => CalendarSpec) {
    super(name, options, site);
    this.#compile = compile;
  }

  /** For a node's period arithmetic, which may use a calendar that no schedule does. */
  get spec(): CalendarSpec {
    this.#spec ??= this.#compile(this);
    return this.#spec;
  }
}
