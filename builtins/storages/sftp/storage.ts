import { z } from "zod";
import { defineStorage, envNameSchema, type Storage } from "../../../extend.ts";
import { remotePathFault } from "../remote.ts";
import { HOST_KEY_FORMS, readHostKeys } from "./host-keys.ts";

/** What `sftp` takes. It needs `hostKey` or `hostKeyFrom`. */
export interface SftpOptions {
  /** The worker's variable that holds the URL: `sftp://user:password@host:22/folder`. */
  urlFrom: string;
  /** The server's public key, its line of `known_hosts`, or its `SHA256:` fingerprint. Of several, any one will do. */
  hostKey?: string | string[] | undefined;
  /** The worker's variable that holds the same, one on each line. */
  hostKeyFrom?: string | undefined;
  /** The worker's variable that holds the text of the account's private key. */
  privateKeyFrom?: string | undefined;
  /** The worker's variable that holds that key's passphrase. */
  passphraseFrom?: string | undefined;
}

const hostKey = z.string().refine((text) => readHostKeys(text) !== undefined, `is not ${HOST_KEY_FORMS}.`);

/**
 * A folder on an SFTP server. No credentials are sent until the server has shown the declared key.
 *
 * @example
 * const partner = sftp({ urlFrom: "PARTNER_URL", hostKey: "SHA256:uNiVztksCsDhcc0u9e8BujQXVUpKZIDTMczCvj3tD2s" });
 * // from: { csv: "outbox/orders.csv.gz", storage: partner }
 */
export const sftp: (options: SftpOptions) => Storage = defineStorage({
  name: "sftp",
  options: z
    .strictObject({
      urlFrom: envNameSchema,
      hostKey: z.union([hostKey, z.array(hostKey).min(1)]).optional(),
      hostKeyFrom: envNameSchema.optional(),
      privateKeyFrom: envNameSchema.optional(),
      passphraseFrom: envNameSchema.optional(),
    })
    .refine((options) => (options.hostKey === undefined) !== (options.hostKeyFrom === undefined), {
      path: ["hostKey"],
      error:
        "or else hostKeyFrom must be given. Ask the server's owner for its key, or run ssh-keyscan on a network that you trust.",
    }),
  pathFault: (path) =>
    /^~|^[\w.-]+@[\w.-]+:/.test(path)
      ? "is written as for scp. Write the path alone: a relative one starts at the folder in the storage's URL."
      : remotePathFault("sftp", path),
  peers: { packages: ["ssh2"], from: import.meta.url },
  load: () => import("./run.ts"),
});
