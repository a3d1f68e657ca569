import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";

const root = join(import.meta.dirname, "..");
const pages = [
  "README.md",
  "CHANGELOG.md",
  "examples/warehouse/README.md",
  "examples/extension/README.md",
  ...readdirSync(import.meta.dirname)
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page: string) => readFileSync(join(root, page), "utf8");
const proseOf = (page: string) => textOf(page).replace(/^```[\s\S]*?^```/gm, "");

test("every TypeScript block type-checks as a module of its own", async () => {
  mkdirSync(join(root, ".tidegate"), { recursive: true });
  const folder = mkdtempSync(join(root, ".tidegate", "docs-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const blocks = pages.flatMap((page) =>
    [...textOf(page).matchAll(/^```ts\n([\s\S]*?)^```/gm)].map(([, code], index) => [
      `${page.replaceAll("/", "-")}-${index + 1}.ts`,
      code,
    ]),
  );
  expect(blocks.length).toBeGreaterThan(20);
  for (const [name, code] of blocks) writeFileSync(join(folder, name), `${code}export {};\n`);
  writeFileSync(
    join(folder, "tsconfig.json"),
    JSON.stringify({ extends: "../../tsconfig.json", include: ["*.ts"], exclude: [] }),
  );
  const { all, exitCode } = await execa("tsc", ["--project", folder], {
    preferLocal: true,
    localDir: root,
    all: true,
    reject: false,
  });
  expect({ all, exitCode }).toEqual({ all: "", exitCode: 0 });
});

test("every link to another page leads to a file and a heading that exist", () => {
  const anchorsOf = (page: string) =>
    [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\p{L}\d _-]/gu, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(join(root, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the README lists every page", () => {
  expect(pages.filter((page) => page.startsWith("docs/") && !textOf("README.md").includes(`(${page})`))).toEqual([]);
});
