import { format } from "node:util";
import type { Log } from "../../definitions/declare/context.ts";
import type { LogLevel } from "../../rules/manifest.ts";
import type { NodeServices } from "./contract.ts";

export function logOf(services: Pick<NodeServices, "log">): Log {
  const at =
    (level: LogLevel) =>
    (...parts: unknown[]): void =>
      services.log(level, format(...parts));
  return Object.assign(at("info"), { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") });
}
