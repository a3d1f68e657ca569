import { availableParallelism } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";

// Generous, since they only catch hangs: Temporal may be running under emulation on a busy machine.
const UNIT_TIMEOUT_MS = 60_000;
const SERVER_TIMEOUT_MS = 240_000;

/** These need no Temporal or browser and share no state, so they run at once, and beside the unit tests. */
const DATA_TESTS = [
  "test/{sql,sync,mysql,load,storage,format}*.test.ts",
  "test/api{,-access,-actions,-grants,-partitions,-people,-previews,-queries,-waits}.test.ts",
];
/** It builds `dist/` afresh, so it must not run beside the test of the example, which runs from there. */
const PACKAGE_TEST = "test/package.test.ts";
/** These fill the shared Temporal server's queues, which would hold up any test that ran beside them. */
const BURST_TESTS = ["test/engine-{dispatch,scale}.test.ts"];
/** Vitest leaves one core free, which on two cores would run one file at a time. */
const maxWorkers = Math.min(Math.max(availableParallelism() - 1, 2), 8);

const withServers = {
  globalSetup: "test/support/global-setup.ts",
  testTimeout: SERVER_TIMEOUT_MS,
  hookTimeout: SERVER_TIMEOUT_MS,
  expect: { poll: { timeout: SERVER_TIMEOUT_MS / 2, interval: 100 } },
};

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
          maxWorkers,
          testTimeout: UNIT_TIMEOUT_MS,
          hookTimeout: UNIT_TIMEOUT_MS,
        },
      },
      { extends: true, test: { ...withServers, name: "data", include: DATA_TESTS, maxWorkers } },
      { extends: true, test: { ...withServers, name: "package", include: [PACKAGE_TEST], maxWorkers } },
      {
        extends: true,
        test: {
          ...withServers,
          name: "servers",
          include: [mode === "long" ? "test/long/*.test.ts" : "test/*.test.ts"],
          exclude: [...DATA_TESTS, ...BURST_TESTS, PACKAGE_TEST],
          // They spend much of their time waiting for timers and restarts.
          maxWorkers: mode === "long" ? 1 : 2,
          sequence: { groupOrder: 1 },
        },
      },
      {
        extends: true,
        test: { ...withServers, name: "bursts", include: BURST_TESTS, maxWorkers: 1, sequence: { groupOrder: 2 } },
      },
    ],
  },
}));
