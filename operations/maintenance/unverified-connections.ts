// Finds the connections that someone on the network could read or take over.
import { isIP } from "node:net";
import { hostsOf, verifiesServer } from "../../rules/postgres-url.ts";
import { temporalSettings } from "../../temporal/connection.ts";
import type { Environment } from "../runtime/duration-setting.ts";

export interface UnverifiedConnection {
  variable: string;
  host: string;
  fix: string;
}

/** Connections take their URLs from a worker's variables, so this looks at every variable that holds one. */
export function unverifiedConnections(env: Environment): UnverifiedConnection[] {
  const found: UnverifiedConnection[] = [];
  const note = (variable: string, hosts: string[], fix: string): void => {
    const host = hosts.find(isRemote);
    if (host) found.push({ variable, host, fix });
  };
  const { address, tls } = temporalSettings(env);
  if (!tls) note("TEMPORAL_ADDRESS", [address.replace(/:\d+$/, "")], "Set TEMPORAL_TLS=true.");
  for (const [variable, value] of Object.entries(env)) {
    const url = value?.trim() ?? "";
    if (/^postgres(ql)?:\/\//.test(url) && !verifiesServer(url, env)) {
      note(
        variable,
        hostsOf(url, env),
        "Add sslmode=verify-full to the URL, and sslrootcert=FILE for a private authority.",
      );
    }
    const mysql = /^(mysql|mariadb):\/\//.test(url) ? URL.parse(url) : null;
    if (mysql && !mysql.searchParams.has("socketPath") && !verifiesMysqlServer(mysql)) {
      note(variable, [mysql.hostname], "Add ssl={} to the URL, with a `ca` in it for a private authority.");
    }
  }
  return found;
}

function verifiesMysqlServer({ searchParams }: URL): boolean {
  const ssl = searchParams.get("ssl");
  return Boolean(ssl) && ssl !== "false" && !/"rejectUnauthorized"\s*:\s*false/.test(ssl ?? "");
}

function isRemote(host: string): boolean {
  const isLoopback = host === "localhost" || host === "[::1]" || (isIP(host) === 4 && host.startsWith("127."));
  return !isLoopback && !host.startsWith("/");
}
