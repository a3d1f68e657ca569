import { randomInt } from "node:crypto";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import getPort, { portNumbers } from "get-port";
import postgres from "postgres";
import { type ServerProcess, spawnServer } from "../../cli/dev/server-process.ts";
import { spawnTemporal } from "../../cli/dev/temporal-server.ts";
import { MYSQL_FLAGS, mysqlTemplate, programPath } from "./programs.ts";

const HOST = "127.0.0.1";
const NOBODY = 65534;
// Databases refuse to run as root.
const unprivileged = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;

/** A server on free loopback ports, with its data in a temporary folder. */
export interface PrivateServer {
  /** Ends the process and keeps its data. `"SIGKILL"` makes that a crash. */
  halt(signal?: NodeJS.Signals): Promise<void>;
  /** Halts it if it runs, then starts it on the same ports and data. */
  restart(signal?: NodeJS.Signals): Promise<void>;
  /** Ends the process and removes its data. */
  stop(): Promise<void>;
}

/**
 * Below the ports that the system gives to outgoing connections, one of which could take it during a restart.
 * Test files that run at once draw from different thousands, since a port is chosen well before it is taken.
 */
export function steadyPort(): Promise<number> {
  const first = 20_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 12) * 1000;
  return getPort({ host: HOST, port: portNumbers(first + randomInt(900), first + 999) });
}

export async function privateServer(
  name: string,
  spawn: (folder: string) => ServerProcess | Promise<ServerProcess>,
  prepare?: (folder: string) => unknown,
  parent = tmpdir(),
): Promise<PrivateServer> {
  const folder = mkdtempSync(join(parent, `tidegate-${name}-`));
  if (unprivileged) chownSync(folder, NOBODY, NOBODY);
  const remove = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  process.once("exit", remove);
  await prepare?.(folder);

  let server: ServerProcess | undefined;
  const halt = async (signal?: NodeJS.Signals): Promise<void> => server?.stop(signal);
  const restart = async (signal?: NodeJS.Signals): Promise<void> => {
    await halt(signal);
    server = await spawn(folder);
    await server.ready;
  };
  await restart();
  return {
    halt,
    restart,
    async stop(): Promise<void> {
      await halt();
      process.off("exit", remove);
      remove();
    },
  };
}

export async function startTemporal(): Promise<PrivateServer & { address: string; uiUrl: string }> {
  const ports = { port: await steadyPort(), uiPort: await steadyPort() };
  const server = await privateServer("temporal", (folder) =>
    spawnTemporal({ ...ports, dbFilename: join(folder, "temporal.db"), namespace: "default" }),
  );
  return { ...server, address: `${HOST}:${ports.port}`, uiUrl: `http://${HOST}:${ports.uiPort}` };
}

/** `settings` are those of postgresql.conf, whose defaults are durable. Its data goes under `parent`. */
export async function startPostgres(
  settings: Record<string, string> = {},
  parent?: string,
): Promise<PrivateServer & { url: string }> {
  const port = await steadyPort();
  const url = `postgres://postgres@${HOST}:${port}/postgres`;
  const configuration = { listen_addresses: HOST, port, unix_socket_directories: "", ...settings };
  const server = await privateServer(
    "postgres",
    (cwd) =>
      spawnServer({
        name: "PostgreSQL",
        program: programPath("postgres"),
        args: ["-D", cwd, ...Object.entries(configuration).map(([key, value]) => `--${key}=${value}`)],
        spawn: { ...unprivileged, cwd },
        // SIGTERM would wait for every client to leave.
        stopSignal: "SIGINT",
        probe: () => runStatement(url, "select 1"),
      }),
    (cwd) =>
      execa({
        ...unprivileged,
        cwd,
      })`${programPath("initdb")} -D ${cwd} -U postgres -A trust -E UTF8 --no-locale --no-sync`,
    parent,
  );
  return { ...server, url };
}

/** PgBouncer in transaction mode, in front of one database. Its URL leads there. */
export async function startPgBouncer(databaseUrl: string, poolSize = 3): Promise<PrivateServer & { url: string }> {
  const port = await steadyPort();
  const target = new URL(databaseUrl);
  const url = `postgres://${target.username}@${HOST}:${port}${target.pathname}`;
  const configuration = `[databases]
* = host=${target.hostname} port=${target.port} user=${target.username}
[pgbouncer]
listen_addr = ${HOST}
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = ${poolSize}
server_round_robin = 1
`;
  const server = await privateServer(
    "pgbouncer",
    (cwd) =>
      spawnServer({
        name: "PgBouncer",
        program: programPath("pgbouncer"),
        args: ["pgbouncer.ini"],
        spawn: { ...unprivileged, cwd },
        // Newer versions wait for every client to leave on SIGTERM.
        stopSignal: "SIGKILL",
        probe: () => runStatement(url, "select 1"),
      }),
    (cwd) => writeFileSync(join(cwd, "pgbouncer.ini"), configuration),
  );
  return { ...server, url };
}

export async function runStatement(postgresUrl: string, statement: string): Promise<void> {
  const sql = postgres(postgresUrl, { max: 1 });
  try {
    await sql.unsafe(statement);
  } finally {
    await sql.end();
  }
}

/** The URL is that of an empty database, `test`. */
export async function startMariaDb(flags: string[] = []): Promise<PrivateServer & { url: string }> {
  const port = await steadyPort();
  // A server that starts deletes the temporary tables in its `tmpdir`, also those of another.
  const common = (folder: string): string[] => [
    "--no-defaults",
    `--datadir=${folder}`,
    `--tmpdir=${folder}`,
    "--innodb-log-file-size=16M",
  ];
  const server = await privateServer(
    "mariadb",
    (cwd) =>
      spawnServer({
        name: "MariaDB",
        program: programPath("mariadbd"),
        args: [
          ...common(cwd),
          `--bind-address=${HOST}`,
          `--port=${port}`,
          `--socket=${cwd}/socket`,
          "--character-set-server=utf8mb4",
          ...flags,
        ],
        spawn: { ...unprivileged, cwd },
        probe: () => createTestDatabase(cwd),
      }),
    (cwd) =>
      execa({
        ...unprivileged,
        cwd,
      })`${programPath("mariadb-install-db")} ${common(cwd)} --skip-test-db --auth-root-authentication-method=normal`,
  );
  return { ...server, url: `mysql://root@${HOST}:${port}/test` };
}

/** MySQL itself, with an empty database `test`. */
export async function startMysql(): Promise<PrivateServer & { url: string }> {
  const port = await steadyPort();
  const server = await privateServer(
    "mysql",
    (cwd) =>
      spawnServer({
        name: "MySQL",
        program: programPath("mysql-itself"),
        args: [
          ...MYSQL_FLAGS,
          `--datadir=${cwd}/data`,
          `--socket=${cwd}/socket`,
          `--bind-address=${HOST}`,
          `--port=${port}`,
          "--mysqlx=0",
        ],
        stopSignal: "SIGKILL",
        probe: () => createTestDatabase(cwd),
      }),
    (cwd) => cp(mysqlTemplate(), join(cwd, "data"), { recursive: true }),
  );
  return { ...server, url: `mysql://root@${HOST}:${port}/test` };
}

function createTestDatabase(folder: string): Promise<unknown> {
  return execa`${programPath("mariadb")} --no-defaults -u root -S ${folder}/socket -e ${"create database if not exists test"}`;
}
