import { randomBytes } from "node:crypto";
import { runStatement } from "./private-servers.ts";

export { startEmbeddedDatabase } from "../../cli/dev/database.ts";
export {
  type PrivateServer,
  startMariaDb,
  startMysql,
  startPgBouncer,
  startPostgres,
  startTemporal,
} from "./private-servers.ts";
export { programPath } from "./programs.ts";

function sharedServer(variable: string): string {
  const value = process.env[variable];
  if (!value) throw new Error(`${variable} is not set. Only tests under test/ are given the shared servers.`);
  return value;
}

/** The Temporal server that all tests share, with the namespace `default`. Give each test a project of its own. */
export function temporalAddress(): string {
  return sharedServer("TIDEGATE_TEST_TEMPORAL");
}

export function temporalUiUrl(): string {
  return sharedServer("TIDEGATE_TEST_TEMPORAL_UI");
}

/** The URL of a new, empty database on the shared PostgreSQL server, or on the one given. */
export async function createDatabase(serverUrl = sharedServer("TIDEGATE_TEST_POSTGRES")): Promise<string> {
  const name = `test_${randomBytes(8).toString("hex")}`;
  await runStatement(serverUrl, `create database ${name}`);
  const url = new URL(serverUrl);
  url.pathname = name;
  return url.href;
}
