// S3 shows an object only once its upload is complete, so the upload is the draft.
import { type DraftFile, Refusal } from "../../../extend.ts";
import { RequestWindow } from "../remote.ts";
import { type BucketClient, isOtherVersion } from "./bucket.ts";

const MAX_PARTS = 10_000;
const PARTS_AT_ONCE = 3;

export type Condition = { IfMatch?: string; IfNoneMatch?: string };

/** `condition` is asked at the commit, for what the object must then be. */
export function beginUpload(
  bucket: BucketClient,
  path: string,
  partBytes: number,
  condition: () => Condition,
): DraftFile {
  const window = new RequestWindow(PARTS_AT_ONCE);
  const Parts: { PartNumber: number; ETag?: string | undefined }[] = [];
  let held: Uint8Array[] = [];
  let heldBytes = 0;
  let UploadId: string | undefined;

  async function sendPart(Body: Buffer): Promise<void> {
    if (Parts.length === MAX_PARTS) {
      throw new Refusal("too-large", `${path} would have over ${MAX_PARTS} parts.`, {
        fix: "Raise the storage's partMiB.",
      });
    }
    UploadId ??= (await bucket.send(path, (client, object, options) => client.createMultipartUpload(object, options)))
      .UploadId;
    const part: (typeof Parts)[number] = { PartNumber: Parts.length + 1 };
    Parts.push(part);
    await window.add(
      bucket.send(
        path,
        async (client, object, options) => {
          part.ETag = (
            await client.uploadPart({ ...object, UploadId, PartNumber: part.PartNumber, Body }, options)
          ).ETag;
        },
        Body.length,
      ),
    );
  }

  async function complete(): Promise<void> {
    const Body = Buffer.concat(held);
    if (UploadId === undefined) {
      await bucket.send(
        path,
        (client, object, options) => client.putObject({ ...object, ...condition(), Body }, options),
        Body.length,
      );
      return;
    }
    if (Body.length > 0) await sendPart(Body);
    await window.finished();
    const upload = { ...condition(), UploadId, MultipartUpload: { Parts } };
    await bucket.send(
      path,
      (client, object, options) => client.completeMultipartUpload({ ...object, ...upload }, options),
      partBytes,
    );
    UploadId = undefined;
  }

  return {
    async write(bytes) {
      held.push(bytes);
      heldBytes += bytes.length;
      if (heldBytes < partBytes) return;
      // Some servers want all parts but the last to have one size.
      let rest = Buffer.concat(held);
      for (; rest.length >= partBytes; rest = rest.subarray(partBytes)) await sendPart(rest.subarray(0, partBytes));
      held = [Buffer.from(rest)];
      heldBytes = rest.length;
    },
    async commit() {
      try {
        await complete();
      } catch (error) {
        if (!isOtherVersion(error)) throw error;
        throw new Refusal("conflict", `${path} was changed while this load held its lock.`, { fix: "Try again." });
      }
    },
    async close() {
      held = [];
      await window.settled();
      if (UploadId === undefined) return;
      await bucket.sendRegardless(path, (client, object, options) =>
        client.abortMultipartUpload({ ...object, UploadId }, options),
      );
    },
  };
}
