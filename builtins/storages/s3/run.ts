import type { FileInfo, FolderEntry, StorageContext, StorageSession } from "../../../extend.ts";
import { takeLease } from "../lease.ts";
import { hiddenBeside } from "../paths.ts";
import { notOnStorage } from "../remote.ts";
import { BucketClient } from "./bucket.ts";
import { leaseFile } from "./lease-file.ts";
import { headObject, openObject } from "./read.ts";
import type { S3Options } from "./storage.ts";
import { beginUpload, type Condition } from "./upload.ts";

const MIB = 1024 * 1024;

export function connect({ urlFrom, partMiB = 8 }: S3Options, context: StorageContext): StorageSession {
  const bucket = new BucketClient(urlFrom, context);
  const { root, folder } = bucket;
  /** A locked object is replaced only if it is still as it was, in case its writer froze and lost the lock. */
  const conditions = new Map<string, Condition>();

  return {
    locate(path) {
      if (!path.startsWith("s3://")) return root + folder + path.replace(/(?<=^|\/)\.\//g, "");
      if (path.startsWith(root + folder)) return path;
      throw notOnStorage(path, root + folder);
    },
    async stat(path) {
      const object = await headObject(bucket, path);
      return object ? { bytes: object.bytes, modifiedAt: object.modifiedAt, isWhole: true } : statFolder(bucket, path);
    },
    list: (path, prefix) => list(bucket, path, prefix),
    open: (path) => openObject(bucket, path),
    create: async (path) => beginUpload(bucket, path, partMiB * MIB, () => conditions.get(path) ?? {}),
    async remove(path) {
      await bucket.sendRegardless(path, (client, object, options) => client.deleteObject(object, options));
    },
    async lock(path) {
      const lease = await takeLease(path, leaseFile(bucket, hiddenBeside(path, "lock")), context.signal);
      async function release(): Promise<void> {
        conditions.delete(path);
        await lease.release();
      }
      try {
        const etag = (await headObject(bucket, path))?.etag;
        conditions.set(path, etag === undefined ? { IfNoneMatch: "*" } : { IfMatch: etag });
      } catch (error) {
        await release().catch(() => undefined);
        throw error;
      }
      return { check: lease.check, release };
    },
    close: async () => bucket.close(),
  };
}

/** A folder is only the start that some keys share. */
async function statFolder(bucket: BucketClient, path: string): Promise<FileInfo | undefined> {
  const { Contents: [first] = [] } = await bucket.send(path, (client, { Bucket, Key }, options) =>
    client.listObjectsV2({ Bucket, Prefix: `${Key}/`, MaxKeys: 1 }, options),
  );
  return first && { bytes: 0, modifiedAt: first.LastModified ?? new Date(0), isFolder: true };
}

async function* list(bucket: BucketClient, folder: string, prefix: string): AsyncGenerator<FolderEntry> {
  const nameStart = folder.length - bucket.root.length;
  let ContinuationToken: string | undefined;
  do {
    const page = await bucket.send(folder, (client, { Bucket, Key }, options) =>
      client.listObjectsV2({ Bucket, Prefix: Key + prefix, Delimiter: "/", ContinuationToken }, options),
    );
    for (const { Prefix = "" } of page.CommonPrefixes ?? [])
      yield { name: Prefix.slice(nameStart, -1), isFolder: true };
    // Consoles make an empty object with the folder's own name.
    for (const { Key = "" } of page.Contents ?? [])
      if (Key.length > nameStart) yield { name: Key.slice(nameStart), isFolder: false };
    ContinuationToken = page.NextContinuationToken;
    if (page.IsTruncated && !ContinuationToken) throw new Error(`The server gave only part of the list of ${folder}.`);
  } while (ContinuationToken);
}
