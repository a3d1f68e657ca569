import { readFileSync } from "node:fs";
import type { ConnectionOptions } from "@temporalio/client";
import { Refusal } from "../rules/refusal.ts";

export interface TemporalSettings {
  address: string;
  namespace: string;
  apiKey: string | undefined;
  tls: ConnectionOptions["tls"];
}

/** Reads the variables that Temporal's own tools read. */
export function temporalSettings(env: Record<string, string | undefined>): TemporalSettings {
  const pem = (name: string): Buffer | undefined => {
    const [data, path] = [env[`TEMPORAL_TLS_${name}_DATA`], env[`TEMPORAL_TLS_${name}_PATH`]];
    try {
      return data ? Buffer.from(data) : path ? readFileSync(path) : undefined;
    } catch (error) {
      throw new Refusal("invalid", `TEMPORAL_TLS_${name}_PATH cannot be read: ${(error as Error).message}`);
    }
  };
  const [crt, key, serverRootCACertificate] = [pem("CLIENT_CERT"), pem("CLIENT_KEY"), pem("SERVER_CA_CERT")];
  if (Boolean(crt) !== Boolean(key)) {
    throw new Refusal("invalid", "A Temporal client certificate needs its key, and a key its certificate.", {
      fix: "Set both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH.",
    });
  }
  const apiKey = env.TEMPORAL_API_KEY || undefined;
  const serverNameOverride = env.TEMPORAL_TLS_SERVER_NAME || undefined;
  const implied = Boolean(apiKey || crt || serverRootCACertificate || serverNameOverride);
  const secure = env.TEMPORAL_TLS ? !/^(false|0)$/i.test(env.TEMPORAL_TLS) : implied;
  return {
    address: env.TEMPORAL_ADDRESS || "127.0.0.1:7233",
    namespace: env.TEMPORAL_NAMESPACE || "default",
    apiKey,
    tls: secure && { serverNameOverride, serverRootCACertificate, clientCertPair: crt && key && { crt, key } },
  };
}
