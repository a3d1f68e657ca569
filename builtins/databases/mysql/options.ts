// What the driver is told. A URL says where and how to connect, and nothing about how statements or values are read.
import { isIP } from "node:net";
import type mysql from "mysql2";

const URL_OPTIONS = new Set([
  "allowPublicKeyRetrieval",
  "compress",
  "connectAttributes",
  "connectTimeout",
  "enableCleartextPlugin",
  "enableKeepAlive",
  "insecureAuth",
  "keepAliveInitialDelay",
  "localAddress",
  "password1",
  "password2",
  "password3",
  "serverPublicKey",
  "socketPath",
  "ssl",
]);
// Other clients' ways to ask for TLS. The driver would pass over them, and might connect in the clear.
const FOREIGN_TLS_OPTION = /ssl|tls/i;
const NOT_REQUIRED = /^(false|0|disabled?|prefer(red)?|allow)$/i;
const SAYS_IF_TLS = /^(use)?(ssl|tls)([-_]?mode)?$/i;
const REFUSES_TLS = /^(false|0|disabled?)$/i;

/** What to try, in order. A URL that says nothing of TLS gets it if the server offers it, as with MySQL's own client. */
export function waysToConnect(text: string): mysql.ConnectionOptions[] {
  const options = driverOptions(text);
  const parameters = new URL(text).searchParams;
  const refusesTls = [...parameters].some(([name, value]) => SAYS_IF_TLS.test(name) && REFUSES_TLS.test(value));
  if (refusesTls || parameters.get("ssl") || parameters.has("socketPath")) return [options];
  return [{ ...options, ssl: { rejectUnauthorized: false } }, options];
}

function driverOptions(text: string): mysql.ConnectionOptions {
  const url = URL.parse(text);
  if (!url || /%(?![\da-f]{2})/i.test(url.username + url.password)) {
    throw new Error("its URL is malformed. In the user and the password, percent-encode any of # / ? %.");
  }
  const ssl = tlsOptions(url);
  url.search = `${new URLSearchParams([...url.searchParams].filter(([name]) => URL_OPTIONS.has(name)))}`;
  return {
    uri: url.href,
    ssl,
    charset: "utf8mb4",
    rowsAsArray: true,
    dateStrings: true,
    jsonStrings: true,
    supportBigNumbers: true,
    bigNumberStrings: true,
    // The driver's own reading of a geometry drops its type and its SRID.
    typeCast: (field, next) => (field.type === "GEOMETRY" || field.type === "VECTOR" ? field.buffer() : next()),
    // The server's limit on prepared statements is shared by all its clients.
    maxPreparedStatements: 32,
    // Left to the system, a server that vanishes during a statement is missed for two hours.
    keepAliveInitialDelay: url.searchParams.has("keepAliveInitialDelay") ? undefined : 30_000,
    flags: ["-LOCAL_FILES"],
  };
}

/** `undefined` leaves `ssl` to the driver: absent, `false`, or the name of one of its profiles. */
function tlsOptions({ searchParams, hostname }: URL): mysql.SslOptions | undefined {
  const ssl = searchParams.get("ssl");
  if (!ssl) {
    const [name] =
      [...searchParams].find(([key, value]) => FOREIGN_TLS_OPTION.test(key) && !NOT_REQUIRED.test(value)) ?? [];
    if (name) throw new Error(`its URL has "${name}", which would not make TLS required. Write ?ssl={} instead.`);
    return undefined;
  }
  if (ssl !== "true" && !ssl.startsWith("{")) return undefined;
  const given = ssl === "true" ? {} : sslObject(ssl);
  // By itself the driver takes any host's certificate from any public authority. It can check names, but not addresses.
  return { verifyIdentity: !given.ca && !isIP(hostname.replace(/[[\]]/g, "")), ...given };
}

function sslObject(json: string): mysql.SslOptions {
  try {
    return JSON.parse(json);
  } catch {
    // The parser's message would quote the text, which may hold a key.
    throw new Error("ssl in its URL is not JSON.");
  }
}
