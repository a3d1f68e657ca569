import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Command } from "commander";
import { messageOf } from "../../definitions/options/faults.ts";
import { LIMITS } from "../../rules/manifest/limits.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Cli } from "../cli.ts";
import { IGNORED, withPatterns } from "../init/ignore-files.ts";
import { EXAMPLE_FILES, EXAMPLE_TEST, settingsFiles } from "../init/starter-project.ts";
import { hasPortableDependency, packRunningCopy, tarballPath } from "../init/vendor.ts";

export function define(command: Command, cli: Cli): void {
  command.argument("[dir]", "where to write it (default: the project's folder)").action(async (given: string = ".") => {
    const directory = resolve(cli.project, given);
    const read = (path: string): string | undefined =>
      existsSync(join(directory, path)) ? readFileSync(join(directory, path), "utf8") : undefined;
    const definitions = join(directory, "definitions");
    const isNew = !existsSync(definitions) || readdirSync(definitions).length === 0;
    // Definitions without a config are the project "default", and may be deployed under that name.
    const project = isNew ? projectNameOf(directory) : "default";
    const tarball = tarballPath();
    const files: Record<string, string | Buffer> = {
      ...settingsFiles(project, `file:${tarball}`),
      ...(isNew ? EXAMPLE_FILES : {}),
    };
    const packageJson = read("package.json");
    // A package.json that is kept may not have vitest, and the test would then break the project's type check.
    if (packageJson !== undefined) delete files[EXAMPLE_TEST];
    const needsTarball = packageJson === undefined || !hasPortableDependency(packageJson);
    if (needsTarball) files[tarball] = await packRunningCopy();

    const written: string[] = [];
    const extended: string[] = [];
    const kept: string[] = [];
    for (const [path, content] of Object.entries(files)) {
      const exists = existsSync(join(directory, path));
      if (!exists) write(join(directory, path), content);
      (exists ? kept : written).push(path);
    }
    for (const [path, patterns] of Object.entries(IGNORED)) {
      const before = read(path);
      const after = withPatterns(before ?? "", patterns);
      if (after !== before) write(join(directory, path), after);
      (before === undefined ? written : after === before ? kept : extended).push(path);
    }

    const folder = relative(process.cwd(), directory);
    const install = packageJson === undefined ? "  npm install" : `  npm install ./${tarball}`;
    cli.print({ directory, written, extended, kept }, () => [
      ...written.map((path) => `wrote     ${path}`),
      ...extended.map((path) => `extended  ${path}`),
      ...kept.map((path) => `kept      ${path}`),
      "",
      folder === "" ? "Next:" : `Next, in ${folder}:`,
      ...(needsTarball ? [install] : []),
      "  npx --no tidegate check",
      "  npx --no tidegate dev",
    ]);
  });
}

function projectNameOf(directory: string): string {
  const words = basename(directory).match(/[\p{L}\p{M}\p{Nd}_]+/gu) ?? ["default"];
  return [...words.join("-")].slice(0, LIMITS.nameLength).join("");
}

function write(path: string, content: string | Buffer): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  } catch (error) {
    throw new Refusal("invalid", `Cannot write ${path}: ${messageOf(error)}`, {
      fix: "Name a folder that you can write to.",
    });
  }
}
