// The pieces of code that tasks reach: top-level statements, data files and packages, each with the pieces that it uses.
import { digest } from "../../rules/deploy/digest.ts";
import type { CodeSpec } from "../../rules/manifest.ts";
import { compareText, projectPath } from "../options/faults.ts";
import type { Excerpt, Module } from "./module.ts";
import type { Modules, Target } from "./modules.ts";
import type { Packages } from "./packages.ts";
import type { Statement } from "./syntax.ts";
import { shown } from "./text.ts";
import { findWriters, type Writers } from "./writers.ts";

/** Code, and what it uses: the names of pieces, by the name that the code gives them. */
export interface Linked {
  text: string;
  links: Map<string, string[]>;
}

export class Pieces {
  readonly #root: string;
  readonly #modules: Modules;
  readonly #packages: Packages;
  readonly #writers: Writers;
  /** By name. A piece is read only in `finish`, so that a long chain of helpers needs no deep recursion. */
  readonly #wanted = new Map<string, () => Linked & { hidden?: boolean }>();
  readonly #names = new Map<Module, Map<Statement, string>>();
  readonly #effects = new Map<Module, Statement[]>();
  readonly #packageNames = new Map<string, string[]>();

  constructor(root: string, modules: Modules, packages: Packages) {
    this.#root = root;
    this.#modules = modules;
    this.#packages = packages;
    this.#writers = findWriters(modules);
  }

  link(module: Module, { text, uses }: Excerpt): Linked {
    const links = new Map([["", this.add({ kind: "effects", module })]]);
    for (const use of uses) {
      const key = `${use.kind} ${use.name}.${use.member ?? ""} ${use.role === "write"}`;
      if (use.kind === "local" || links.has(key)) continue;
      const targets = this.#modules.resolve(module, use);
      const changes = use.role === "write" ? [] : targets.flatMap((target) => this.#changesTo(target));
      links.set(key, [...targets.flatMap((target) => this.add(target)), ...changes]);
    }
    return { text, links };
  }

  /** Gives the piece's name, or nothing if there is no such code. */
  add(target: Target): string[] {
    if (target.kind === "package") return this.#package(target.file);
    const { module } = target;
    if (target.kind === "statement") {
      const { statement } = target;
      return this.#want(this.#nameOf(module, statement), () => this.link(module, module.excerpt([statement])));
    }
    if (target.kind === "whole") return this.#want(this.#path(module), () => this.#whole(module));
    const statements = this.#effectsOf(module);
    const imports = module.syntax?.sideEffects ?? [];
    if (statements.length + imports.length === 0) return [];
    return this.#want(`${this.#path(module)}: top level`, () => {
      const linked = this.link(module, module.excerpt(statements));
      const files = imports.flatMap((specifier) => this.#modules.sources.resolve(module.file, specifier));
      linked.links.set("", this.#addFiles(files));
      return linked;
    });
  }

  /** Every piece that was added, and all that those use, by name. */
  finish(): CodeSpec[] {
    const pieces: CodeSpec[] = [];
    for (const [name, read] of this.#wanted) {
      const linked = read();
      pieces.push({
        name,
        hash: hashOf(linked),
        source: linked.hidden ? null : shown(linked.text),
        uses: usesOf(linked),
      });
    }
    return pieces.sort((a, b) => compareText(a.name, b.name));
  }

  #want(name: string, read: () => Linked): string[] {
    if (!this.#wanted.has(name)) this.#wanted.set(name, read);
    return [name];
  }

  #addFiles(files: string[]): string[] {
    return files.flatMap((file) => this.add(this.#modules.targetOf(file)));
  }

  #whole(module: Module): Linked & { hidden?: boolean } {
    const { syntax, source, file } = module;
    const { sources } = this.#modules;
    if (!syntax) {
      const links = new Map([["", this.#addFiles(sources.importsOf(file))]]);
      // A data file may be a key, so its text stays out of the manifest.
      return { text: source.replace(/^\ufeff/, "").replaceAll("\r\n", "\n"), links, hidden: true };
    }
    const links = new Map<string, string[]>();
    for (const name of syntax.exports.keys()) links.set(name, this.#withChanges(this.#modules.exported(module, name)));
    const named = syntax.statements.filter(({ names }) => names.length > 0);
    const others = this.#withChanges(named.map((statement) => ({ kind: "statement", module, statement })));
    const writing = syntax.statements.filter((statement) => this.#writers.direct.has(statement));
    const reexported = syntax.reexported.flatMap((from) => sources.resolve(file, from));
    links.set("", [
      ...others,
      ...writing.flatMap((statement) => this.add({ kind: "statement", module, statement })),
      ...this.add({ kind: "effects", module }),
      ...this.#addFiles(reexported),
    ]);
    return { text: "", links };
  }

  #withChanges(targets: Target[]): string[] {
    return targets.flatMap((target) => [...this.add(target), ...this.#changesTo(target)]);
  }

  #changesTo(target: Target): string[] {
    const writers = target.kind === "statement" && this.#writers.of.get(target.statement);
    if (!writers) return [];
    return this.#want(`${this.#nameOf(target.module, target.statement)}, as changed`, () => ({
      text: "",
      links: new Map([["", writers.flatMap((writer) => this.add(writer))]]),
    }));
  }

  /** Statements that declare nothing and change none of the project's variables, such as `Decimal.set(…)`. */
  #effectsOf(module: Module): Statement[] {
    const isEffect = (each: Statement): boolean =>
      each.names.length === 0 && !module.declaring.has(each) && !this.#writers.direct.has(each);
    const effects = this.#effects.get(module) ?? module.syntax?.statements.filter(isEffect) ?? [];
    this.#effects.set(module, effects);
    return effects;
  }

  #package(file: string): string[] {
    const known = this.#packageNames.get(file);
    if (known) return known;
    const found = this.#packages.holding(file);
    const names = found ? this.#packageNamed(found.name, this.#packages.versions(found.folder, found.name)) : [];
    this.#packageNames.set(file, names);
    return names;
  }

  /** The parts of a workspace may use different versions of one package. */
  #packageNamed(name: string, text: string): string[] {
    const taken = this.#wanted.get(`package ${name}`)?.().text ?? text;
    return this.#want(`package ${taken === text ? name : text.split("\n")[0]}`, () => ({ text, links: new Map() }));
  }

  #path({ file }: Module): string {
    return projectPath(this.#root, file);
  }

  /** By what it declares, or else by its first words, so that moving it in its file keeps its name. */
  #nameOf(module: Module, statement: Statement): string {
    let names = this.#names.get(module);
    if (!names) {
      names = new Map();
      const counts = new Map<string, number>();
      for (const each of module.syntax?.statements ?? []) {
        const opening = /^[\p{L}\w$.]*/u.exec(module.source.slice(each.start, each.start + 40))?.[0];
        const name = each.names[0]?.slice(0, 200) ?? `${opening}…`;
        const count = (counts.get(name) ?? 0) + 1;
        counts.set(name, count);
        names.set(each, `${this.#path(module)}: ${name}${count > 1 ? ` (${count})` : ""}`);
      }
      this.#names.set(module, names);
    }
    return names.get(statement) as string;
  }
}

export function hashOf({ text, links }: Linked): string {
  return digest([text, [...links].filter(([, names]) => names.length > 0)]);
}

export function usesOf({ links }: Linked): string[] {
  return [...new Set([...links.values()].flat())].sort(compareText);
}
