import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../rules/refusal.ts";
import { savedSession } from "./session-file.ts";

export interface Address {
  url: string;
  token: string;
}

/** The API that TIDEGATE_URL names, or else that of the project's running `dev`. */
export function findAddress(project: string): Address | undefined {
  const { TIDEGATE_TOKEN } = process.env;
  const devUrl = runningDev(project)?.url;
  const url = namedUrl() ?? devUrl;
  if (!url) return undefined;

  const token = TIDEGATE_TOKEN?.trim() || (url === devUrl ? readState(project, "token") : savedSession(url));
  if (/^[!-~]+$/.test(token)) return { url, token };
  throw new Refusal("forbidden", token ? "TIDEGATE_TOKEN is not a token." : `There is no token for ${url}.`, {
    fix: "Run `tidegate login`, or set TIDEGATE_TOKEN. An admin makes a token with `tidegate token create`.",
  });
}

export function namedUrl(): string | undefined {
  const { TIDEGATE_URL } = process.env;
  return TIDEGATE_URL ? checkedUrl(TIDEGATE_URL) : undefined;
}

/** The project's `dev` stack, if one is running. */
export function runningDev(project: string): { url: string; installation: string } | undefined {
  const dev = JSON.parse(readState(project, "dev.json") || "{}");
  // A stack that was killed leaves its file behind, and its port may since have gone to something else.
  return dev.pid && isAlive(dev.pid) ? dev : undefined;
}

function readState(project: string, name: string): string {
  const path = join(project, ".tidegate", name);
  return existsSync(path) ? readFileSync(path, "utf8").trim() : "";
}

function checkedUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password)
    return url.origin + url.pathname.replace(/\/+$/, "");
  throw new Refusal("invalid", "TIDEGATE_URL is not an http:// or https:// address without a password.", {
    fix: "Write it as in TIDEGATE_URL=http://127.0.0.1:7400.",
  });
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
