// Where `tidegate login` keeps its sessions: a file for each server, which only its user can read.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

function pathFor(url: string): string {
  const settings = process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
  return join(settings, "tidegate", "sessions", encodeURIComponent(url));
}

/** Empty if there is none. */
export function savedSession(url: string): string {
  return existsSync(pathFor(url)) ? readFileSync(pathFor(url), "utf8").trim() : "";
}

export function saveSession(url: string, secret: string): void {
  const [path, draft] = [pathFor(url), `${pathFor(url)}.${process.pid}`];
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(draft, secret, { mode: 0o600 });
  renameSync(draft, path);
}

export function forgetSession(url: string): void {
  rmSync(pathFor(url), { force: true });
}
