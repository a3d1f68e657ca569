// Gives each task the code that it reaches, so that a change to a helper makes a new version of the tasks that use it.
//
// A task's own code is found from the stack at which it was declared. It is the options that hold code and, where those
// use variables of a function or a loop, that statement and the calls that led to it.

import { join } from "node:path";
import { digest } from "../../rules/deploy/digest.ts";
import { node as nodeSchema } from "../../rules/manifest/schema.ts";
import type { TaskSpec } from "../../rules/manifest.ts";
import type { Compiled } from "../compile/compile.ts";
import { ListTask } from "../compile/dimension.ts";
import { PollTask } from "../compile/poll.ts";
import type { Declaration } from "../declare/declaration.ts";
import type { Site } from "../declare/site.ts";
import { OwnTask } from "../declare/task.ts";
import { deepHashes } from "./deep-hashes.ts";
import type { Module, Omission } from "./module.ts";
import { Modules, type Sources } from "./modules.ts";
import { Packages } from "./packages.ts";
import { hashOf, type Linked, Pieces, usesOf } from "./pieces.ts";
import type { Statement } from "./syntax.ts";
import { shown } from "./text.ts";
import type { Call, Extent } from "./uses.ts";

export interface LoadedProject {
  root: string;
  /** Where its packages are installed. */
  packagesFrom: string;
  sources: Sources;
  /** What each file under definitions/ exports. */
  exports: Map<string, Record<string, unknown>>;
  /** The project's own calls that led to a site, innermost first. `direct`: the first is the declaration itself. */
  callsTo(site: Site): { direct: boolean; places: { file: string; line: number; column: number }[] };
}

interface Frame {
  module: Module;
  statement: Statement | undefined;
  call: Call | undefined;
  /** It is the call of `task()` or the like, and not of a function that makes that call. */
  direct: boolean;
}

/** The options that hold code. The manifest holds the value of every other one. */
const CODE_OPTIONS = {
  task: ["run", "nodes", "params"],
  poll: ["poll", "payload"],
  list: ["list"],
  event: ["payload"],
};
/** Code that names one of these does not depend on its settings. */
const USED_BY_NAME = ["task", "event", "schedule", "channel", "dimension"];
/** The options that every node takes, and whose values the manifest holds. */
const NODE_SETTINGS = new Set(Object.keys(nodeSchema.shape).map((field) => field.replace(/Ms$/, "")));
for (const field of ["name", "kind", "source", "invokes", "approvers"]) NODE_SETTINGS.delete(field);

/** Adds `code` to the manifest and to each of its tasks. */
export function addCode({ manifest, tasks, declarations }: Compiled, project: LoadedProject): void {
  const finder = new OwnCodeFinder(project, declarations);
  const own = declarations.flatMap((handle) => {
    const spec = handle instanceof OwnTask ? tasks.get(handle.name)?.spec : undefined;
    return spec ? { spec, ...finder.find(handle as OwnTask, spec) } : [];
  });
  const pieces = finder.pieces.finish();
  const hashes = deepHashes(pieces);
  for (const { spec, hash, source, uses } of own) {
    spec.code = { hash: digest([hash, uses.map((name) => hashes.get(name))]), source, uses };
  }
  if (pieces.length > 0) manifest.code = pieces;
}

class OwnCodeFinder {
  readonly pieces: Pieces;
  readonly #project: LoadedProject;
  readonly #modules: Modules;
  readonly #frames = new Map<Site, Frame[]>();
  /** How many tasks each call led to. */
  readonly #tasksMade = new Map<Call, number>();
  readonly #nodeCalls = new Map<Site, Call>();
  readonly #everywhere: string[];

  constructor(project: LoadedProject, declarations: Declaration[]) {
    this.#project = project;
    this.#modules = new Modules(project.sources);
    for (const declaration of declarations) this.#note(declaration);
    for (const declaration of declarations) if (declaration instanceof OwnTask) this.#omitFactoryCalls(declaration);
    this.pieces = new Pieces(project.root, this.#modules, new Packages(project.root, project.packagesFrom));
    const config = join(project.root, "tidegate.config.ts");
    this.#everywhere = project.exports.has(config)
      ? this.pieces.add({ kind: "effects", module: this.#modules.at(config) })
      : [];
  }

  find(handle: OwnTask, spec: TaskSpec): NonNullable<TaskSpec["code"]> {
    const whole: Linked = { text: "", links: new Map([["config", this.#everywhere]]) };
    const texts: string[] = [];
    const covered = new Set<Statement>();
    const addStatement = ({ module, statement }: Frame): void => {
      const names = this.pieces.add(statement ? { kind: "statement", module, statement } : { kind: "whole", module });
      whole.links.set(`around ${names}`, names);
      if (statement) covered.add(statement);
    };

    for (const [depth, frame] of this.#framesOf(handle.site).entries()) {
      const { module, statement, call, direct } = frame;
      // A task that is declared in another's `nodes` may use variables that the statement's excerpt leaves out.
      const isInDeclaration = !direct && module.omitsAt(call?.options?.start);
      const isShared = !direct && call && (this.#tasksMade.get(call) ?? 0) > 1;
      if (!call || (!isInDeclaration && (isShared || covered.has(statement as Statement)))) {
        addStatement(frame);
        continue;
      }
      const keys = CODE_OPTIONS[spec.polls !== null ? "poll" : spec.lists ? "list" : "task"];
      const extents = direct && call.options ? propertiesOf(call, (key) => keys.includes(key)) : [call];
      const isOwn = ({ start }: Omission): boolean => start === call.start || start === call.options?.start;
      const excerpt = module.excerpt(extents, (omission) => (isOwn(omission) ? undefined : omission));
      const { text, links } = this.pieces.link(module, excerpt);
      whole.text += `${text}\n`;
      for (const [name, pieces] of links) whole.links.set(`${depth} ${name}`, pieces);
      texts.push(direct && call.options ? this.#notInNodes(module, call, extents, handle, spec) : text);
      if (!excerpt.uses.some(({ kind, scopeStart }) => kind === "local" && scopeStart < call.start)) break;
      addStatement(frame);
    }
    return { hash: hashOf(whole), source: shown(texts.filter(Boolean).join("\n")), uses: usesOf(whole) };
  }

  /** Leaves a declaration's settings out of the code of whatever names it, and its nodes' settings out of its own. */
  #note(declaration: Declaration): void {
    const frames = this.#framesOf(declaration.site);
    for (const { module, statement } of frames) if (statement) module.declaring.add(statement);
    const [first] = frames;
    if (declaration instanceof PollTask || declaration instanceof ListTask) return;
    if (first?.direct && first.call && USED_BY_NAME.includes(declaration.kind)) {
      const keys = declaration.kind === "event" ? CODE_OPTIONS.event : [];
      omitOptions(first.module, first.call, (key) => keys.includes(key));
    }
    if (!(declaration instanceof OwnTask)) return;
    for (const { call } of frames) if (call) this.#tasksMade.set(call, (this.#tasksMade.get(call) ?? 0) + 1);
    for (const { site } of declaration.nodes) {
      const [place] = this.#locate(site, 1);
      if (!place?.direct || !place.call?.options) continue;
      omitOptions(place.module, place.call, (key) => !NODE_SETTINGS.has(key));
      if (place.module === first?.module) this.#nodeCalls.set(site, place.call);
    }
  }

  /** In `const orders = makeTask(…)`, code that names `orders` uses only that task's name. */
  #omitFactoryCalls(handle: OwnTask): void {
    const frames = this.#framesOf(handle.site);
    let isReturned = frames[0]?.direct;
    for (const { module, statement, call, direct } of frames) {
      if (!call) return;
      const name = statement?.end === call.statement?.end ? statement?.names[0] : undefined;
      const isExported = name !== undefined && this.#project.exports.get(module.file)?.[name] === handle;
      if (!direct && (isReturned || isExported) && this.#tasksMade.get(call) === 1) {
        module.omit({ start: call.start, end: call.end, text: `task(${JSON.stringify(handle.name)}, { … })` });
      }
      isReturned &&= call.returned;
    }
  }

  /** The task's own code for people to read, without what its nodes show as their source. */
  #notInNodes(module: Module, call: Call, extents: Extent[], handle: OwnTask, spec: TaskSpec): string {
    if (spec.polls !== null || spec.lists) return module.excerpt(extents).text;
    const sources = new Map(spec.nodes.map(({ name, source }) => [name, source]));
    const unshown = (properties: Extent[], node: string): Extent[] => {
      const source = withoutSpace(sources.get(node) ?? "");
      return (properties as NonNullable<Call["options"]>["properties"]).filter(({ value }) => {
        const code = withoutSpace(module.source.slice(value.start, value.end));
        return !source.includes(/^["'`]/.test(code) ? code.slice(1, -1) : code);
      });
    };
    if (handle.nodes.length === 0) return module.excerpt(unshown(extents, "run")).text;
    const instead = new Map<number | undefined, Omission>();
    for (const { name, site } of handle.nodes) {
      const node = this.#nodeCalls.get(site);
      if (!node?.options || node.start < call.start || instead.has(node.options.start)) continue;
      const kept = unshown(
        propertiesOf(node, (key) => !NODE_SETTINGS.has(key)),
        name,
      );
      const { start, end } = node.options;
      instead.set(start, kept.length === 0 && node.statement ? { ...node.statement, text: "" } : { start, end, kept });
    }
    return module
      .excerpt(extents, (omission) => instead.get(omission.start) ?? omission)
      .text.replace(/\n\s*\n/g, "\n");
  }

  #framesOf(site: Site): Frame[] {
    const frames = this.#frames.get(site) ?? this.#locate(site);
    this.#frames.set(site, frames);
    return frames;
  }

  #locate(site: Site, count?: number): Frame[] {
    const { direct, places } = this.#project.callsTo(site);
    return places.slice(0, count).map(({ file, line, column }, depth) => {
      const module = this.#modules.at(file);
      const { statement, call } = module.at(line, column);
      return { module, statement, call, direct: direct && depth === 0 };
    });
  }
}

/** A spread or a computed key may be any option, so it is always kept. */
function propertiesOf({ options }: Call, keep: (key: string) => boolean): Extent[] {
  return options?.properties.filter(({ key }) => key === undefined || keep(key)) ?? [];
}

function omitOptions(module: Module, call: Call, keep: (key: string) => boolean): void {
  if (call.options) module.omit({ start: call.options.start, end: call.options.end, kept: propertiesOf(call, keep) });
}

function withoutSpace(text: string): string {
  return text.replace(/\s+/g, "");
}
