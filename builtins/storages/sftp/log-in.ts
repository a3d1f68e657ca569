// Opens an SSH connection to a server that has a declared key.
import ssh2, { type Client, type ConnectConfig, type ServerHostKeyAlgorithm, type SFTPWrapper } from "ssh2";
import { Refusal, type StorageContext } from "../../../extend.ts";
import type { StorageUrl } from "../remote.ts";
import { fingerprintOfKey, HOST_KEY_FORMS, type HostKey, readHostKeys } from "./host-keys.ts";
import type { SftpOptions } from "./storage.ts";

const LOG_IN_MS = 30_000;
/** A server that answers none of three of these is given up. */
const KEEPALIVE_MS = 15_000;

/** The types of key, each with the algorithms that use it. */
const ALGORITHMS: Record<string, ServerHostKeyAlgorithm[]> = {
  "ssh-ed25519": ["ssh-ed25519"],
  "ecdsa-sha2-nistp256": ["ecdsa-sha2-nistp256"],
  "ecdsa-sha2-nistp384": ["ecdsa-sha2-nistp384"],
  "ecdsa-sha2-nistp521": ["ecdsa-sha2-nistp521"],
  "ssh-rsa": ["rsa-sha2-512", "rsa-sha2-256", "ssh-rsa"],
};

export interface Login {
  client: Client;
  channel: SFTPWrapper;
}

/** `server` is how messages name it. */
export async function logIn(
  server: string,
  url: StorageUrl,
  options: SftpOptions,
  context: StorageContext,
): Promise<Login> {
  const trusted = trustedKeys(options, context);
  const account = accountOf(url, options, context);
  const isDeclared = (type: string): number => Number(trusted.some((key) => key.type === type));
  let types = Object.keys(ALGORITHMS).sort((a, b) => isDeclared(b) - isDeclared(a));
  const untrusted: string[] = [];

  // A server has a key of each of several types, and shows one on each connection. The declared one may be any of them.
  while (types.length > 0) {
    const typesBefore = types.length;
    const serverHostKey = types.flatMap((type) => ALGORITHMS[type] ?? []);
    let isTrusted = false;
    function hostVerifier(key: Buffer): boolean {
      const fingerprint = fingerprintOfKey(key);
      isTrusted = trusted.some((each) => each.fingerprint === fingerprint);
      if (isTrusted) return true;
      const shown = key.toString("latin1", 4, 4 + key.readUInt32BE());
      untrusted.push(`${fingerprint} (${shown})`);
      types = types.filter((type) => type !== shown);
      return false;
    }
    try {
      return await open({ ...account, algorithms: { serverHostKey }, hostVerifier }, context.signal);
    } catch (error) {
      context.signal.throwIfAborted();
      if (isTrusted || untrusted.length === 0) throw notLoggedIn(server, options, error as Error);
      if (types.length === typesBefore) break;
    }
  }
  throw new Refusal(
    "forbidden",
    `${server} does not have the declared host key, so no credentials were sent. It has ${untrusted.join(", ")}.`,
    {
      fix: "Another machine may be posing as it. If its owner confirms one of these keys, declare that one.",
    },
  );
}

function trustedKeys({ hostKey = [], hostKeyFrom }: SftpOptions, { secret }: StorageContext): HostKey[] {
  const keys = readHostKeys(hostKeyFrom ? secret(hostKeyFrom) : [hostKey].flat().join("\n"));
  if (keys) return keys;
  throw new Refusal("invalid", `${hostKeyFrom} does not hold a host key on each line.`, {
    fix: `Set it to ${HOST_KEY_FORMS}.`,
  });
}

function accountOf(
  { host, port, user, password }: StorageUrl,
  options: SftpOptions,
  { secret }: StorageContext,
): ConnectConfig {
  const { urlFrom, privateKeyFrom, passphraseFrom } = options;
  if (!user || !(password || privateKeyFrom)) {
    throw new Refusal("invalid", `The URL in ${urlFrom} has no ${user ? "password" : "user"}.`, {
      fix: "Write it as sftp://user:password@host, or as sftp://user@host with privateKeyFrom.",
    });
  }
  // Many places that set variables cannot hold a line break.
  const privateKey = privateKeyFrom && secret(privateKeyFrom).replaceAll("\\n", "\n").trim();
  const passphrase = passphraseFrom && secret(passphraseFrom);
  const parsed = privateKey === undefined ? undefined : ssh2.utils.parseKey(privateKey, passphrase);
  if (parsed instanceof Error || parsed?.isPrivateKey() === false) {
    const cause = parsed instanceof Error ? parsed.message : "it is a public one";
    throw new Refusal("invalid", `The private key in ${privateKeyFrom} cannot be read: ${cause}.`, {
      fix: "Set the variable to the key's text, not to its path. If the key is encrypted, give passphraseFrom.",
    });
  }
  return {
    host: host.replace(/^\[|\]$/g, ""),
    port: Number(port || 22),
    username: user,
    password: password || undefined,
    tryKeyboard: password !== "",
    privateKey,
    passphrase,
  };
}

async function open(config: ConnectConfig, signal: AbortSignal): Promise<Login> {
  signal.throwIfAborted();
  const client = new ssh2.Client();
  const giveUp = (why: string): boolean => client.emit("error", new Error(why));
  const stop = (): boolean => giveUp("the node was stopped");
  const timer = setTimeout(giveUp, LOG_IN_MS, `no answer came in ${LOG_IN_MS / 1000} seconds`);
  signal.addEventListener("abort", stop);
  try {
    return await new Promise((resolve, reject) => {
      client
        .on("error", reject)
        .on("close", () => reject(new Error("it closed the connection")))
        .on("change password", () => reject(new Error("the password has expired")))
        .on("keyboard-interactive", (_name, _instructions, _language, prompts, answer) => {
          if (prompts.some(({ prompt }) => /new password/i.test(prompt))) reject(new Error("the password has expired"));
          else answer(prompts.map(() => config.password ?? ""));
        })
        .on("ready", () => {
          client.setNoDelay(true);
          client.sftp((error, channel) => (error ? reject(error) : resolve({ client, channel })));
        })
        .connect({ ...config, readyTimeout: 0, keepaliveInterval: KEEPALIVE_MS });
    });
  } catch (error) {
    client.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
  }
}

function notLoggedIn(
  server: string,
  { urlFrom, privateKeyFrom }: SftpOptions,
  error: Error & { level?: string },
): Refusal {
  if (error.level === "client-authentication") {
    return new Refusal("unavailable", `${server} refused the credentials, which are wrong or have expired.`, {
      fix: `Renew them in ${[urlFrom, privateKeyFrom].filter(Boolean).join(" or ")}. Unless a secrets provider gives them, start the worker again.`,
    });
  }
  return new Refusal(
    "unavailable",
    `No SFTP session could be opened on ${server}: ${error.message || (error as NodeJS.ErrnoException).code}.`,
    {
      fix: `Try again. If it happens each time, check ${urlFrom} and the network.`,
    },
  );
}
