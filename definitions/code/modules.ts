// The project's modules, and the top-level statement that a name leads to through their imports and exports.
import { sep } from "node:path";
import { Module } from "./module.ts";
import type { Statement } from "./syntax.ts";
import type { Use } from "./uses.ts";

/** What the bundler read. Paths are absolute. */
export interface Sources {
  files: string[];
  textOf(file: string): string;
  /** The files that an import leads to: several if it is computed, and none for Node.js or Tidegate. */
  resolve(importer: string, specifier: string): string[];
  importsOf(importer: string): string[];
}

export type Target =
  | { kind: "statement"; module: Module; statement: Statement }
  /** What a module does as it loads, besides declaring names. */
  | { kind: "effects"; module: Module }
  | { kind: "whole"; module: Module }
  | { kind: "package"; file: string };

/** What `export *` passes on. */
interface Reexports {
  /** The module that exports each name. */
  providers: Map<string, Module>;
  /** Packages and CommonJS modules, which may export any name. */
  unknown: Target[];
}

export class Modules {
  readonly sources: Sources;
  readonly #own: Set<string>;
  readonly #modules = new Map<string, Module>();
  readonly #statements = new Map<Module, Map<string, Statement[]>>();
  readonly #reexports = new Map<Module, Reexports>();
  readonly #resolved = new Map<string, Target[]>();

  constructor(sources: Sources) {
    this.sources = sources;
    this.#own = new Set(sources.files.filter((file) => !file.includes(`${sep}node_modules${sep}`)));
  }

  all(): Module[] {
    return [...this.#own].sort().map((file) => this.at(file));
  }

  at(file: string): Module {
    const module = this.#modules.get(file) ?? new Module(file, this.sources.textOf(file));
    this.#modules.set(file, module);
    return module;
  }

  /** The whole of a file of the project's, and for any other file its package. */
  targetOf(file: string): Target {
    return this.#own.has(file) ? { kind: "whole", module: this.at(file) } : { kind: "package", file };
  }

  resolve(module: Module, { kind, name, member }: Use): Target[] {
    if (kind === "local") return [];
    if (kind === "module") return this.sources.resolve(module.file, name).map((file) => this.targetOf(file));
    const key = `${module.file}\n${name}\n${member}`;
    const targets = this.#resolved.get(key) ?? this.#local(module, name, member, new Set());
    this.#resolved.set(key, targets);
    return targets;
  }

  exported(module: Module, name: string): Target[] {
    return this.#exported(module, name, undefined, new Set()) ?? [];
  }

  #statementsNamed(module: Module, name: string): Statement[] {
    let byName = this.#statements.get(module);
    if (!byName) {
      byName = new Map();
      for (const statement of module.syntax?.statements ?? []) {
        for (const each of statement.names) byName.set(each, [...(byName.get(each) ?? []), statement]);
      }
      this.#statements.set(module, byName);
    }
    return byName.get(name) ?? [];
  }

  /** `seen` ends a loop of modules that export from each other. */
  #local(module: Module, name: string, member: string | undefined, seen: Set<string>): Target[] {
    const imported = module.syntax?.imports.get(name);
    if (imported) return this.#imported(module, imported.from, imported.name, member, seen);
    return this.#statementsNamed(module, name).map((statement) => ({ kind: "statement", module, statement }));
  }

  #imported(importer: Module, from: string, name: string, member: string | undefined, seen: Set<string>): Target[] {
    return this.sources.resolve(importer.file, from).flatMap((file) => {
      const whole = this.targetOf(file);
      if (whole.kind === "package" || (name === "*" && member === undefined)) return whole;
      const targets =
        name === "*"
          ? this.#exported(whole.module, member as string, undefined, seen)
          : this.#exported(whole.module, name, member, seen);
      // Data and CommonJS have no exports that can be told apart.
      return targets ?? whole;
    });
  }

  /** `undefined` if the module is not seen to export the name. */
  #exported(module: Module, name: string, member: string | undefined, seen: Set<string>): Target[] | undefined {
    const key = `${module.file}\n${name}`;
    if (seen.has(key) || !module.syntax) return undefined;
    seen.add(key);
    const exported = module.syntax.exports.get(name);
    if (typeof exported === "string") return this.#local(module, exported, member, seen);
    if (exported) return this.#imported(module, exported.from, exported.name, member, seen);
    const { providers, unknown } = this.#reexportsOf(module);
    const provider = providers.get(name);
    if (provider) return this.#exported(provider, name, member, seen);
    return unknown.length > 0 ? unknown : undefined;
  }

  /** Worked out once for each index file, which may pass on thousands of names. */
  #reexportsOf(index: Module): Reexports {
    const known = this.#reexports.get(index);
    if (known) return known;
    const found: Reexports = { providers: new Map(), unknown: [] };
    const modules = new Set([index]);
    for (const module of modules) {
      for (const name of module.syntax?.exports.keys() ?? []) {
        if (!found.providers.has(name)) found.providers.set(name, module);
      }
      for (const file of module.syntax?.reexported.flatMap((from) => this.sources.resolve(module.file, from)) ?? []) {
        const whole = this.targetOf(file);
        if (whole.kind !== "package" && listsItsExports(whole.module)) modules.add(whole.module);
        else found.unknown.push(whole);
      }
    }
    this.#reexports.set(index, found);
    return found;
  }
}

function listsItsExports({ syntax }: Module): boolean {
  return syntax !== undefined && syntax.exports.size + syntax.reexported.length > 0;
}
