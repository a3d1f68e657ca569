// A script, like a node process, leads a session of its own. On Linux the whole session is ended, since programs such
// as `timeout` move to another process group; elsewhere, the leader's group.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const LOOK_AGAIN_MS = 50;

/**
 * Asks every process of a `detached` child's session to stop, and kills those that are left after `graceMs`. It first
 * gives them `settleMs` to end by themselves. Once none is alive, it tells whether any had to be stopped.
 */
export async function endSession(leader: number, graceMs: number, settleMs = 0): Promise<boolean> {
  const askAt = performance.now() + settleMs;
  let groups = livingGroups(leader);
  while (groups.length > 0 && performance.now() < askAt) {
    await sleep(LOOK_AGAIN_MS);
    groups = livingGroups(leader);
  }
  const killAt = performance.now() + graceMs;
  const wereAlive = groups.length > 0;
  for (const group of groups) signalGroup(group, "SIGTERM");
  while (groups.length > 0) {
    await sleep(LOOK_AGAIN_MS);
    groups = livingGroups(leader);
    // A group that belongs to another user cannot be killed, so waiting for it would never end.
    if (performance.now() >= killAt) groups = groups.filter((group) => signalGroup(group, "SIGKILL"));
  }
  return wereAlive;
}

function livingGroups(leader: number): number[] {
  if (process.platform !== "linux") return signalGroup(leader, 0) ? [leader] : [];
  const groups = new Set<number>();
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    const [state, , group, session] = statusOf(pid);
    // In a container without an init, dead orphans stay as zombies for ever.
    if (Number(session) === leader && state !== "Z") groups.add(Number(group));
  }
  return [...groups];
}

function statusOf(pid: string): string[] {
  try {
    const status = readFileSync(`/proc/${pid}/stat`, "latin1");
    return status.slice(status.lastIndexOf(")") + 2).split(" ", 4);
  } catch {
    return [];
  }
}

function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

// Its input closes without a line only if the worker has died.
const WATCHDOG = `
leader=$1 scratch=$2
read -r released && exit
kill -s KILL -- "-$leader"
for file in /proc/[0-9]*/stat; do
  read -r status < "$file" || continue
  set -- \${status##*) }
  [ "$4" = "$leader" ] && kill -s KILL -- "-$3"
done
[ -z "$scratch" ] || rm -rf -- "$scratch"
`;

/**
 * Starts a watchdog that kills the session and removes `scratch` if the worker dies, since the node will then run
 * again. Returns a function that stops the watchdog.
 */
export async function guardSession(leader: number, scratch = ""): Promise<() => void> {
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "tidegate-watchdog", String(leader), scratch], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: process.env.PATH },
  });
  await once(watchdog, "spawn");
  watchdog.stdin.on("error", () => {}); // Someone has killed it, so there is nothing to release.
  return () => watchdog.stdin.end("released\n");
}
