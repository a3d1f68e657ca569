import { join } from "node:path";
import { defineConfig } from "vitest/config";

// Generous, since they only catch hangs: Temporal may be running under emulation on a busy machine.
const UNIT_TIMEOUT_MS = 60_000;
const SERVER_TIMEOUT_MS = 240_000;

const source = (file: string): string => join(import.meta.dirname, file);

export default defineConfig(({ mode }) => ({
  // Examples import the package by name, and tests must not depend on a build.
  resolve: {
    alias: [
      { find: /^tidegate$/, replacement: source("index.ts") },
      { find: /^tidegate\/(extend|testing)$/, replacement: source("$1.ts") },
      { find: /^tidegate\/(\w+)$/, replacement: source("subpaths/$1.ts") },
    ],
  },
  test: {
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["**/*.test.{ts,tsx}"],
          exclude: ["test/**", "dist/**", "**/node_modules/**", "**/.tidegate/**"],
          testTimeout: UNIT_TIMEOUT_MS,
          hookTimeout: UNIT_TIMEOUT_MS,
        },
      },
      {
        extends: true,
        test: {
          name: "servers",
          include: [mode === "long" ? "test/long/*.test.ts" : "test/*.test.ts"],
          globalSetup: "test/support/global-setup.ts",
          fileParallelism: false,
          sequence: { groupOrder: 1 },
          testTimeout: SERVER_TIMEOUT_MS,
          hookTimeout: SERVER_TIMEOUT_MS,
          expect: { poll: { timeout: SERVER_TIMEOUT_MS / 2, interval: 100 } },
        },
      },
    ],
  },
}));
