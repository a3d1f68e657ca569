import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { execa } from "execa";
import { spawnServer } from "../../cli/dev/server-process.ts";
import { startIdentityProvider } from "./identity-provider.ts";
import { type PrivateServer, privateServer, steadyPort } from "./private-servers.ts";
import { programPath } from "./programs.ts";

const HOST = "127.0.0.1";
/** The secret has characters that a URL must encode, as Amazon's have. */
export const MINIO_ACCOUNT = { accessKeyId: "tidegate-tests", secretAccessKey: "wJalr/XUtn+FEMI-secret" };

export interface Minio extends PrivateServer {
  port: number;
  client: S3;
  /** Where it keeps the objects of `lake`, a folder for each. */
  objects: string;
  /** Credentials from its token service, with one of its built-in policies. */
  temporaryAccount(
    policy: "readwrite" | "writeonly",
    seconds: number,
  ): Promise<typeof MINIO_ACCOUNT & { sessionToken: string }>;
}

/** It has an empty bucket, `lake`. */
export async function startMinio(): Promise<Minio> {
  const port = await steadyPort();
  const consolePort = await steadyPort();
  const client = new S3({
    endpoint: `http://${HOST}:${port}`,
    region: "us-east-1",
    credentials: MINIO_ACCOUNT,
    forcePathStyle: true,
    maxAttempts: 1,
  });
  // MinIO gives credentials for under 15 minutes only in exchange for a token that expires as soon.
  const identities = await startIdentityProvider();
  const settings = [
    `MINIO_ROOT_USER=${MINIO_ACCOUNT.accessKeyId}`,
    `MINIO_ROOT_PASSWORD=${MINIO_ACCOUNT.secretAccessKey}`,
    "MINIO_BROWSER=off",
    "MINIO_UPDATE=off",
    `MINIO_IDENTITY_OPENID_CONFIG_URL=${identities.configUrl}`,
    "MINIO_IDENTITY_OPENID_CLIENT_ID=tests",
  ];
  let objects = "";
  const server = await privateServer(
    "minio",
    (cwd) =>
      spawnServer({
        name: "MinIO",
        program: "env",
        args: [
          ...[...settings, `HOME=${cwd}`, programPath("minio"), "server", join(cwd, "data"), "--quiet"],
          ...[`--address=${HOST}:${port}`, `--console-address=${HOST}:${consolePort}`],
        ],
        stopSignal: "SIGKILL",
        // Its policies are loaded after it has begun to answer.
        probe: () => client.listBuckets().then(() => temporaryAccount("readwrite", 900)),
      }),
    (cwd) => {
      objects = join(cwd, "data", "lake");
    },
  );
  await client.createBucket({ Bucket: "lake" });

  async function temporaryAccount(policy: string, seconds: number): ReturnType<Minio["temporaryAccount"]> {
    const WebIdentityToken = identities.token({
      sub: policy,
      aud: "tests",
      policy,
      exp: Math.ceil(Date.now() / 1000) + seconds,
    });
    const body = new URLSearchParams({ Action: "AssumeRoleWithWebIdentity", Version: "2011-06-15", WebIdentityToken });
    const answer = await (await fetch(`http://${HOST}:${port}/`, { method: "POST", body })).text();
    function field(name: string): string {
      const value = new RegExp(`<${name}>(.*?)<`).exec(answer)?.[1];
      if (!value) throw new Error(`MinIO gave no credentials: ${answer}`);
      return value;
    }
    return {
      accessKeyId: field("AccessKeyId"),
      secretAccessKey: field("SecretAccessKey"),
      sessionToken: field("SessionToken"),
    };
  }
  return { ...server, port, client, objects, temporaryAccount, stop: () => server.stop().finally(identities.close) };
}

export interface SshServer extends PrivateServer {
  port: number;
  user: string;
  /** Where sessions start. */
  home: string;
  /** It has the server's keys `ed25519` and `ecdsa`, the account's key `user`, and `stranger`, which is nobody's. */
  key(name: string): string;
}

/** `sftpFlags` are those of sftp-server. The key `expired` was the account's until 2020. */
export async function startSshServer(sftpFlags = ""): Promise<SshServer> {
  const port = await steadyPort();
  let folder = "";
  const key = (name: string): string => readFileSync(join(folder, name), "utf8");
  async function prepare(cwd: string): Promise<void> {
    folder = cwd;
    mkdirSync(join(cwd, "home"));
    // As root, sshd needs the folder that its service would have made.
    if (process.getuid?.() === 0) mkdirSync("/run/sshd", { recursive: true });
    for (const name of ["ed25519", "ecdsa", "user", "stranger", "expired"]) {
      const type = name === "ecdsa" ? name : "ed25519";
      await execa({ cwd })`${programPath("ssh-keygen")} -q -t ${type} -f ${name} -N ${""}`;
    }
    writeFileSync(join(cwd, "authorized"), `${key("user.pub")}expiry-time="20200101" ${key("expired.pub")}`);
    const lines = [
      ...[`ListenAddress ${HOST}:${port}`, `HostKey ${cwd}/ed25519`, `HostKey ${cwd}/ecdsa`, "PidFile none"],
      ...[`AuthorizedKeysFile ${cwd}/authorized`, "StrictModes no", "AuthenticationMethods publickey"],
      ...[
        "DisableForwarding yes",
        "Subsystem sftp internal-sftp",
        `ForceCommand internal-sftp -d ${cwd}/home ${sftpFlags}`,
      ],
    ];
    writeFileSync(join(cwd, "sshd_config"), `${lines.join("\n")}\n`);
  }
  const server = await privateServer(
    "sshd",
    (cwd) =>
      spawnServer({
        name: "OpenSSH",
        program: programPath("sshd"),
        args: ["-D", "-e", "-f", join(cwd, "sshd_config")],
        async probe() {
          const socket = connect(port, HOST);
          await once(socket, "data").finally(() => socket.destroy());
        },
      }),
    prepare,
  );
  return { ...server, port, user: userInfo().username, home: join(folder, "home"), key };
}

export interface CuttingProxy {
  port: number;
  /** Cuts a connection each time that `bytes` more have passed in either direction, `times` times. */
  cut(bytes: number, times?: number): void;
  /** How many it has cut since then. */
  readonly cuts: number;
  close(): void;
}

/** Stands between clients and the server on a port of this machine. */
export async function startCuttingProxy(serverPort: number): Promise<CuttingProxy> {
  const sockets = new Set<Socket>();
  let plan = { bytes: 0, times: 0, passed: 0, cuts: 0 };
  const proxy = createServer((client) => {
    const server = connect(serverPort, HOST);
    for (const [from, to] of [
      [client, server],
      [server, client],
    ] as const) {
      sockets.add(from.setNoDelay());
      from.on("error", () => undefined).on("close", () => to.destroy());
      from.on("data", (data) => {
        plan.passed += data.length;
        if (plan.cuts >= plan.times || plan.passed < plan.bytes) return void to.write(data);
        plan = { ...plan, passed: 0, cuts: plan.cuts + 1 };
        from.destroy();
      });
    }
  });
  await once(proxy.listen(0, HOST), "listening");
  return {
    port: (proxy.address() as AddressInfo).port,
    cut(bytes, times = Number.POSITIVE_INFINITY) {
      plan = { bytes, times, passed: 0, cuts: 0 };
    },
    get cuts() {
      return plan.cuts;
    },
    close() {
      for (const socket of sockets) socket.destroy();
      proxy.close();
    },
  };
}
