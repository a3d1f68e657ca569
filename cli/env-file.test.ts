import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../definitions/load/scratch-folder.fixture.ts";
import { parseEnvFile, useEnvFile } from "./env-file.ts";

function read(content: string | Buffer): string[] {
  const project = scratchFolder();
  const warnings: string[] = [];
  writeFileSync(join(project, ".env"), content);
  onTestFinished(() => useEnvFile({ project: join(project, "none"), warn() {} }));
  useEnvFile({ project, warn: (text) => warnings.push(text) });
  return warnings;
}

test("reads comments, blank lines, export and quotes wherever they stand", () => {
  const text = `export A=1\n  # old=2\n \n  B = two words # why\nC='a#b\${c}' # why\nD="x\\ny"\nE=\nF="1\n2"\nG=a=b\t\n#last=1`;
  expect(Object.fromEntries(parseEnvFile(text))).toEqual({
    ...{ A: "1", B: "two words", C: `a#b\${c}`, D: "x\ny" },
    ...{ E: "", F: "1\n2", G: "a=b" },
  });
});

test("names each line that could be read in two ways, and quotes no value", () => {
  const text = `OK="1\n2"\nhunter2\nA=hunter#2\nB=\${HOME}/hunter2\nC="hunter\\"2"\nD='hunter2\nE=#hunter2`;
  expect(() => parseEnvFile(text)).toThrow(
    /^.env:3 .*neither.*\n.env:4 .*A has a #.*\n.env:5 .*B names.*\n.env:6 .*C goes on.*\n.env:7 .*D has no closing.*\n.env:8 .*E has a #.*$/,
  );
  expect(() => parseEnvFile(text)).not.toThrow(/hunter/);
});

test.each([
  ["a byte order mark and CRLF", Buffer.from("\uFEFFSHOP_NAME=café\r\n")],
  ["UTF-16", Buffer.from("\uFEFFSHOP_NAME=café\r\n", "utf16le")],
])("reads a file with %s", (_how, bytes) => {
  read(bytes);
  expect(process.env.SHOP_NAME).toBe("café");
});

test("refuses a legacy encoding, and passes over a folder", () => {
  expect(() => read(Buffer.from("SHOP_NAME=café", "latin1"))).toThrow("Save it as UTF-8");
  const project = scratchFolder();
  mkdirSync(join(project, ".env"));
  expect(() => useEnvFile({ project, warn() {} })).not.toThrow();
});

test("the shell wins, Tidegate's own settings are ignored, and a second reading replaces the first", () => {
  vi.stubEnv("SHOP_KEY", "shell");
  vi.stubEnv("DATABASE_URL", undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(read("SHOP_KEY=file\nDATABASE_URL=postgres://app\nSHOP_A=1\nSHOP_B=1")).toEqual([
    expect.stringContaining("Ignored in .env: DATABASE_URL."),
    expect.stringContaining("SHOP_KEY is set in the shell"),
  ]);
  read("SHOP_A=2");
  const { SHOP_KEY, DATABASE_URL, SHOP_A, SHOP_B } = process.env;
  expect([SHOP_KEY, DATABASE_URL, SHOP_A, SHOP_B]).toEqual(["shell", undefined, "2", undefined]);
});
