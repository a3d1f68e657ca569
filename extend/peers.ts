import { createRequire } from "node:module";
import { Refusal } from "../rules/refusal.ts";

/** Packages that an extension's `load` imports, and that its users install: its optional peer dependencies. */
export interface Peers {
  packages: string[];
  /** The extension's `import.meta.url`, from which they are looked for. */
  from: string;
}

/** Which peers are not installed, and the fix. It loads none of them. `subject` names the extension. */
export function missingPeers(subject: string, peers: Peers | undefined): string | undefined {
  const missing = peers?.packages.filter((name) => !isInstalled(name, peers.from)) ?? [];
  if (missing.length === 0) return undefined;
  const verb = missing.length === 1 ? "is" : "are";
  return `${subject} needs ${missing.join(" and ")}, which ${verb} not installed. Run \`npm install ${missing.join(" ")}\`.`;
}

/** Wraps an extension's `load`, so that it names a missing peer. */
export function loadWithPeers<Module>(
  missing: () => string | undefined,
  load: () => Promise<Module>,
): () => Promise<Module> {
  return () =>
    load().catch((error) => {
      const fault = missing();
      throw fault ? new Refusal("unavailable", fault) : error;
    });
}

function isInstalled(name: string, from: string): boolean {
  try {
    createRequire(from).resolve(name);
    return true;
  } catch (error) {
    // A package that only `import` can load is found, and fails with another code.
    return (error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND";
  }
}
