import { existsSync, readdirSync } from "node:fs";
import { userInfo } from "node:os";
import { delimiter, join } from "node:path";
import which from "which";
import { cacheDirectory } from "../../cli/dev/program-cache.ts";

/** The programs that tests run, each with the Debian package that holds it. */
export const TEST_PROGRAMS = {
  initdb: "postgresql",
  postgres: "postgresql",
  pg_dump: "postgresql",
  psql: "postgresql",
  pgbouncer: "pgbouncer",
  mariadb: "mariadb-client",
  mariadbd: "mariadb-server",
  "mariadb-install-db": "mariadb-server",
  chromium: "chromium",
  openssl: "openssl",
  python3: "python3",
  sshd: "openssh-server",
  "ssh-keygen": "openssh-client",
} as const;

/** Those that Debian lacks, each with its package on conda-forge. */
export const CONDA_PROGRAMS = { minio: "minio-server", "mysql-itself": "mysql-server" } as const;

/** Debian's `mysqld` is MariaDB, so MySQL's has another name here. It runs as whoever owns the cache. */
export const MYSQL_FLAGS = [
  ...["--no-defaults", `--user=${userInfo().username}`, "--skip-log-bin", "--performance-schema=0"],
  ...["--innodb-use-native-aio=0", "--innodb-redo-log-capacity=8M"],
];

/** An empty data folder of MySQL, which set-up makes. */
export function mysqlTemplate(): string {
  return join(cacheDirectory(), "mysql-data");
}

export type TestProgram = keyof typeof TEST_PROGRAMS | keyof typeof CONDA_PROGRAMS;

const DEBIAN_POSTGRES = "/usr/lib/postgresql";

export function findProgram(name: TestProgram): string | null {
  // Debian keeps servers off users' PATH.
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).sort().reverse() : [];
  const folders = [process.env.PATH, "/usr/sbin", ...versions.map((version) => join(DEBIAN_POSTGRES, version, "bin"))];
  return which.sync(name, { nothrow: true, path: [...folders, cacheDirectory()].join(delimiter) });
}

export function programPath(name: TestProgram): string {
  const path = findProgram(name);
  if (!path) throw new Error(`${name} is not installed. Run \`npm run setup\`.`);
  return path;
}
