import { z } from "zod";
import { LIMITS } from "../../rules/manifest/limits.ts";

/** An amount of memory, such as `"512MiB"` or `"2GB"`. */
export type Memory = `${number}${"MB" | "MiB" | "GB" | "GiB"}`;

/** `true` gives a node a new process of its own. With `memory`, the node fails if it uses more than that. */
export type Isolate = boolean | { memory: Memory };

const MIB = 2 ** 20;
const UNIT_BYTES: Record<string, number> = { MB: 1e6, MiB: MIB, GB: 1e9, GiB: 2 ** 30 };

function mibOf(text: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?(\w+)$/.exec(text) ?? [];
  return Math.round((Number(amount) * (UNIT_BYTES[unit] ?? Number.NaN)) / MIB);
}

function isIsolate(value: unknown): boolean {
  if (typeof value === "boolean") return true;
  const { memory, ...others } = Object(value);
  const mib = mibOf(String(memory));
  return Object.keys(others).length === 0 && mib >= LIMITS.minMemoryMiB && mib <= LIMITS.maxMemoryMiB;
}

export const isolateSchema = z.custom<Isolate>(
  isIsolate,
  `is neither true nor a limit such as { memory: "512MiB" }, of at least ${LIMITS.minMemoryMiB}MiB.`,
);

export function isolationOf(isolate: Exclude<Isolate, false>): { memoryMiB: number | null } {
  return { memoryMiB: isolate === true ? null : mibOf(isolate.memory) };
}
