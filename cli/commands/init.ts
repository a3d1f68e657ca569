import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Command } from "commander";
import { messageOf } from "../../definitions/faults.ts";
import { LIMITS } from "../../definitions/limits.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Cli } from "../cli.ts";
import { EXAMPLE_FILES, EXAMPLE_TEST, settingsFiles } from "../starter-project.ts";

export function define(command: Command, cli: Cli): void {
  command.argument("[dir]", "where to write it (default: the project's folder)").action((given: string = ".") => {
    const directory = resolve(cli.project, given);
    const definitions = join(directory, "definitions");
    const isNew = !existsSync(definitions) || readdirSync(definitions).length === 0;
    // Definitions without a config are the project "default", and may be deployed under that name.
    const project = isNew ? projectNameOf(directory) : "default";
    const files = { ...settingsFiles(project, runningCopy(directory)), ...(isNew ? EXAMPLE_FILES : {}) };
    // A package.json that is kept may not have vitest, and the test would then break the project's type check.
    if (existsSync(join(directory, "package.json"))) delete files[EXAMPLE_TEST];
    const written = Object.entries(files).flatMap(([path, text]) => (create(join(directory, path), text) ? path : []));
    const kept = Object.keys(files).filter((path) => !written.includes(path));
    const ignored = readFileSync(join(directory, ".gitignore"), "utf8").includes(".tidegate");
    const folder = relative(process.cwd(), directory);
    cli.print({ directory, written, kept }, () => [
      ...written.map((path) => `wrote  ${path}`),
      ...kept.map((path) => `kept   ${path}`),
      ...(ignored ? [] : ["", "Add .tidegate/ to .gitignore: it will hold a database and a token."]),
      "",
      folder === "" ? "Next:" : `Next, in ${folder}:`,
      ...(written.includes("package.json") ? ["  npm install"] : []),
      "  npx tidegate check",
      "  npx tidegate dev",
    ]);
  });
}

/** Tidegate is not on the npm registry, where a version range would find nothing, or someone else's package. */
function runningCopy(from: string): string {
  return `file:${relative(from, import.meta.dirname.replace(/(\/dist)?\/cli\/commands$/, ""))}`;
}

function projectNameOf(directory: string): string {
  const words = basename(directory).match(/[\p{L}\p{M}\p{Nd}_]+/gu) ?? ["default"];
  return [...words.join("-")].slice(0, LIMITS.nameLength).join("");
}

/** False if the file is there already. */
function create(path: string, text: string): boolean {
  if (existsSync(path)) return false;
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: "wx" });
    return true;
  } catch (error) {
    throw new Refusal("invalid", `Cannot write ${path}: ${messageOf(error)}`, {
      fix: "Name a folder that you can write to.",
    });
  }
}
