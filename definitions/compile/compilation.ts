import { join, sep } from "node:path";
import type { ChannelKind } from "../../extend/channel.ts";
import { NOT_A_NAME, nameSchema } from "../../rules/manifest/values.ts";
import type { Reference } from "../../rules/manifest.ts";
import type { Built, Declaration } from "../declare/declaration.ts";
import type { EventHandle, TaskHandle } from "../declare/handles.ts";
import { type Place, placeOf, placesInStack, type Site } from "../declare/site.ts";
import { type Fault, messageOf, projectPath, type Report } from "../options/faults.ts";

export interface Named {
  name: string;
  site: Site;
}

/** What the parts of one compile share: the declarations still to do, and the faults so far. */
export class Compilation {
  readonly root: string;
  readonly faults: Fault[] = [];
  readonly files = new Set<string>();
  /** Grows while it is walked, as declarations refer to others. */
  readonly declarations = new Set<Declaration>();
  /** Where each trigger was declared. Those with a faulty `on` or `after` cannot be judged further. */
  readonly triggerSites = new Map<string, { site: Site; sound: boolean }>();
  readonly groupTasks = new Map<Declaration, Reference[]>();
  readonly channelKinds = new Map<string, ChannelKind>();
  project = "default";
  timeZone = "UTC";

  constructor(root: string) {
    this.root = root;
  }

  /** Has the declaration compiled too, and gives its name. */
  include(declaration: Declaration): string {
    this.declarations.add(declaration);
    return declaration.name;
  }

  refer(handle: TaskHandle<unknown, never> | EventHandle<unknown, never>): Reference {
    return { project: handle.project ?? this.project, name: this.include(handle) };
  }

  fault({ file, line }: Place, message: string): void {
    this.faults.push({ file: projectPath(this.root, file), line, message });
  }

  reporter(site: Site, subject: string): Report {
    return (message) => this.fault(placeOf(site), `${subject}: ${message}`);
  }

  /** Checks a name, which must not yet be in `taken`, and adds it. False if it was there. */
  claimName(named: Named, taken: Map<string, Named>, report: Report): boolean {
    if (!nameSchema.safeParse(named.name).success) report(`that ${NOT_A_NAME}`);
    const first = taken.get(named.name);
    if (!first) {
      taken.set(named.name, named);
      return true;
    }
    if (named.name === "") return false;
    const { file, line } = placeOf(first.site);
    report(`the name is also declared at ${projectPath(this.root, file)}:${line}. Rename one of them.`);
    return false;
  }

  /** Reports a builder callback that did not run to its end. True if it did. */
  checkBuilt(declaration: Declaration & { built: Built }, option: string): boolean {
    const { built, site } = declaration;
    const subject = subjectOf(declaration);
    if ("thrown" in built) {
      const stack = built.thrown instanceof Error ? site.locator.mapStack(built.thrown.stack ?? "") : "";
      const place = placesInStack(stack).find(({ file }) => this.#isDefinition(file)) ?? placeOf(site);
      this.fault(place, `${subject}: ${option}() threw: ${messageOf(built.thrown)}`);
      return false;
    }
    if (!(built.returned instanceof Promise)) return true;
    this.reporter(site, subject)(`${option}() must not be async. Await what it needs at the top of the module.`);
    return false;
  }

  /** The module whose loading made the declaration, even through a function that another file holds. */
  moduleOf(site: Site): string {
    const place = site.locator.places(site).findLast(({ file }) => this.#isDefinition(file)) ?? placeOf(site);
    return projectPath(this.root, place.file);
  }

  #isDefinition(file: string): boolean {
    return file.startsWith(join(this.root, "definitions", sep));
  }
}

export function subjectOf({ kind, name }: Declaration): string {
  return kind === "config" ? kind : `${kind} "${name}"`;
}
