import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { MYSQL_FLAGS, mysqlTemplate } from "../../test/support/programs.ts";
import { withDependencies } from "./conda.ts";

/** For `fillCache`. It also makes an empty data folder for tests to copy, since that takes half a minute under emulation. */
export async function installMysql(scratch: string, cache: string): Promise<string> {
  const mysqld = await withDependencies("mysql-server", "mysqld", scratch, cache);
  const data = join(scratch, "data");
  await execa`${mysqld} ${MYSQL_FLAGS} --initialize-insecure --datadir=${data}`;
  await rm(mysqlTemplate(), { recursive: true, force: true });
  await rename(data, mysqlTemplate());
  return mysqld;
}
