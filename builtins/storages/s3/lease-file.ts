import { randomUUID } from "node:crypto";
import { Refusal } from "../../../extend.ts";
import type { LeaseFile } from "../lease.ts";
import { type BucketClient, isOtherVersion, statusOf } from "./bucket.ts";
import { headObject } from "./read.ts";
import type { Condition } from "./upload.ts";

/** Conditional writes let exactly one load make the object, or take it over. */
export function leaseFile(bucket: BucketClient, path: string): LeaseFile {
  async function put(condition: Condition): Promise<string | undefined> {
    try {
      const { ETag } = await bucket.sendRegardless(path, (client, object, options) =>
        client.putObject({ ...object, ...condition, Body: randomUUID() }, options),
      );
      return ETag;
    } catch (error) {
      if (isOtherVersion(error)) return undefined;
      throw statusOf(error) === 501 ? noConditionalWrites(path) : error;
    }
  }

  async function remove(): Promise<void> {
    await bucket.sendRegardless(path, (client, object, options) => client.deleteObject(object, options));
  }

  return {
    async create() {
      // An account that may only upload is refused here, before it makes a lock that it could not remove.
      if (await headObject(bucket, path)) return undefined;
      const version = await put({ IfNoneMatch: "*" });
      // A server that ignores the condition would give every load the lock.
      if (version === undefined || (await put({ IfNoneMatch: "*" })) === undefined) return version;
      await remove();
      throw noConditionalWrites(path);
    },
    version: async () => (await headObject(bucket, path))?.etag,
    rewrite: (version) => put({ IfMatch: version }),
    remove,
  };
}

function noConditionalWrites(path: string): Refusal {
  return new Refusal("forbidden", `The server has no conditional writes, so ${path} cannot serve as a lock.`, {
    fix: 'Use mode "replace", with the period in the path.',
  });
}
