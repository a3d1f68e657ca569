import { readdirSync, readFileSync } from "node:fs";
import { totalmem } from "node:os";

/** What this machine, or this container, has. */
export function machineMemoryMiB(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY) / 2 ** 20;
}

/** The resident memory of a process and its descendants. It is 0 on systems other than Linux. */
export function residentMiB(pid: number | string): number {
  try {
    const ownKiB = Number(/^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1] ?? 0);
    return childrenOf(pid).reduce((sum, child) => sum + residentMiB(child), ownKiB / 1024);
  } catch {
    return 0;
  }
}

export function childrenOf(pid: number | string): string[] {
  try {
    const lists = readdirSync(`/proc/${pid}/task`).map((id) =>
      readFileSync(`/proc/${pid}/task/${id}/children`, "latin1"),
    );
    return lists.join(" ").match(/\d+/g) ?? [];
  } catch {
    return [];
  }
}
