// Reads the parts of a PostgreSQL URL that say how it connects. `URL` cannot, since such a URL may list several hosts.

type Environment = Record<string, string | undefined>;

const TLS_PARAMETERS = ["sslmode", "ssl", "sslrootcert", "sslcert", "sslkey"];

function parametersOf(url: string): URLSearchParams {
  return new URLSearchParams(url.includes("?") ? url.slice(url.indexOf("?")) : "");
}

/** The URL with a parameter added, unless it has it already. */
export function withDefaultParameter(url: string, name: string, value: string): string {
  if (parametersOf(url).has(name)) return url;
  return `${url}${url.includes("?") ? "&" : "?"}${name}=${value}`;
}

/**
 * A PostgreSQL URL that uses TLS whenever the server offers it, as libpq does, unless the URL or `PGSSLMODE` says
 * otherwise. By itself the `postgres` package would connect in the clear.
 */
export function preferringTls(url: string, env: Environment): string {
  const parameters = parametersOf(url);
  const isChosen = env.PGSSLMODE || env.PGSSL || TLS_PARAMETERS.some((name) => parameters.has(name));
  const isSocket = hostsOf(url, env).every((host) => host.startsWith("/"));
  return isChosen || isSocket ? url : withDefaultParameter(url, "sslmode", "prefer");
}

/** Names, addresses, or the folders of Unix sockets. */
export function hostsOf(url: string, env: Environment): string[] {
  const authority = /^[^/]*\/\/(?:[^/?]*@)?([^/?]*)/.exec(url)?.[1] ?? "";
  const named = parametersOf(url).get("host") || authority.replace(/%2f/gi, "/") || env.PGHOST || "localhost";
  return named.split(",").map((host) => host.replace(/:\d+$/, ""));
}

/** Whether the server's certificate is checked, so that nobody in between can read or change the traffic. */
export function verifiesServer(url: string, env: Environment): boolean {
  const parameters = parametersOf(url);
  const mode = parameters.get("sslmode") ?? parameters.get("ssl") ?? env.PGSSLMODE ?? env.PGSSL;
  if (mode === "disable" || mode === "false") return false;
  return parameters.has("sslrootcert") || ["verify-full", "verify-ca", "true"].includes(mode ?? "");
}
