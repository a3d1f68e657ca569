import { type InputFile, Refusal } from "../../../extend.ts";
import { changedWhileRead } from "../paths.ts";
import { readAhead } from "../remote.ts";
import { type BucketClient, isOtherVersion, statusOf } from "./bucket.ts";

/** One long download would be cut whenever a slow target left it idle, so an object is read in ranges. */
const RANGE_BYTES = 4 * 1024 * 1024;
const RANGES_AT_ONCE = 3;
/** The SDK repeats a request that fails, but not one whose body is cut. */
const BODY_ATTEMPTS = 3;

export interface ObjectVersion {
  bytes: number;
  modifiedAt: Date;
  etag: string | undefined;
}

export async function headObject(bucket: BucketClient, path: string): Promise<ObjectVersion | undefined> {
  try {
    const head = await bucket.send(path, (client, object, options) => client.headObject(object, options));
    return { bytes: head.ContentLength ?? 0, modifiedAt: head.LastModified ?? new Date(0), etag: head.ETag };
  } catch (error) {
    if (statusOf(error) === undefined) throw error;
    // The answer to HEAD has no body, so only GET tells a missing object from a missing bucket, or why it was refused.
    try {
      await bucket.send(path, async (client, object, options) => {
        const { Body } = await client.getObject({ ...object, Range: "bytes=0-0" }, options);
        await Body?.transformToByteArray();
      });
    } catch (reason) {
      if (isOtherVersion(reason)) return undefined;
      if (statusOf(reason) !== 416) throw reason;
    }
    // It was made between the two requests.
    if (statusOf(error) === 404) return undefined;
    throw error;
  }
}

export async function openObject(bucket: BucketClient, path: string): Promise<InputFile | undefined> {
  const opened = await headObject(bucket, path);
  if (!opened) return undefined;
  const { bytes, etag } = opened;

  async function read(offset: number, wanted: number, attempt = 1): Promise<Uint8Array> {
    const length = Math.min(wanted, bytes - offset);
    if (length <= 0) return new Uint8Array();
    let hasBegun = false;
    try {
      return await bucket.send(
        path,
        async (client, object, options) => {
          const Range = `bytes=${offset}-${offset + length - 1}`;
          const answer = await client.getObject({ ...object, Range, IfMatch: etag }, options);
          // A server may ignore either header.
          if (answer.ETag !== etag) throw changedWhileRead(path);
          if (answer.ContentLength !== undefined && answer.ContentLength !== length) throw noRanges(path);
          hasBegun = true;
          return (await answer.Body?.transformToByteArray()) ?? new Uint8Array();
        },
        length,
      );
    } catch (error) {
      if (hasBegun && attempt < BODY_ATTEMPTS) return read(offset, length, attempt + 1);
      throw isOtherVersion(error) || statusOf(error) === 416 ? changedWhileRead(path) : error;
    }
  }

  return {
    path,
    bytes,
    stream: () => readAhead(bytes, RANGE_BYTES, RANGES_AT_ONCE, read),
    read: (offset, length) => read(offset, length),
    async close() {},
  };
}

function noRanges(path: string): Refusal {
  return new Refusal("unavailable", `The server did not give the range of ${path} that was asked for.`, {
    fix: "Check that no proxy in between drops the Range header, or unpacks the object.",
  });
}
