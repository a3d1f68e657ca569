import { randomUUID } from "node:crypto";
import { Refusal } from "../../../extend.ts";
import type { LeaseFile } from "../lease.ts";
import { remove } from "./files.ts";
import { type Server, STATUS, statusOf } from "./server.ts";

/** So many failures to make a lock that is not there are no race with its holder. */
const CREATE_ATTEMPTS = 5;

/** Its text is its version. Two loads that take over a stale lock at once both write it, and one then fails its check. */
export function leaseFile(server: Server, path: string): LeaseFile {
  async function write(flag: "wx" | "r+"): Promise<string> {
    const text = randomUUID();
    await server.send(path, (channel, at, done) => channel.writeFile(at, text, { flag }, done));
    return text;
  }

  async function version(): Promise<string | undefined> {
    const text = await server.sendUnless<Buffer>([STATUS.missing], path, (channel, at, done) =>
      channel.readFile(at, done),
    );
    return text?.toString();
  }

  /** In a folder that only takes uploads, a lock could be made but never checked. */
  async function readBack(written: string): Promise<string> {
    try {
      await version();
      return written;
    } catch (error) {
      await remove(server, path).catch(() => undefined);
      throw error;
    }
  }

  return {
    async create() {
      for (let attempt = 0; attempt < CREATE_ATTEMPTS; attempt++) {
        try {
          return await readBack(await write("wx"));
        } catch (error) {
          // The protocol has no status for "it exists".
          if (statusOf(error) !== STATUS.failure) throw error;
          if ((await version()) !== undefined) return undefined;
        }
      }
      throw new Refusal("forbidden", `The server would not make the lock ${path}.`, {
        fix: "Check that the account may make hidden files there, and that the disk has room.",
      });
    },
    version,
    rewrite: async (expected) => ((await version()) === expected ? write("r+") : undefined),
    remove: () => remove(server, path),
  };
}
