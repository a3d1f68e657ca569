import { z } from "zod";
import { defineStorage, envNameSchema, type Storage } from "../../../extend.ts";
import { remotePathFault } from "../remote.ts";

/** What `s3` takes. */
export interface S3Options {
  /** The worker's variable that holds the URL: `s3://KEY:SECRET@bucket/folder?region=eu-west-1`. */
  urlFrom: string;
  /** The size of an upload's parts, of which a file may have 10,000. Default 8. */
  partMiB?: number | undefined;
}

/**
 * A bucket of Amazon S3, or of a server that is compatible with it.
 *
 * @example
 * const lake = s3({ urlFrom: "LAKE_URL" });
 * // from: { csv: "orders/*.csv.gz", storage: lake }
 */
export const s3: (options: S3Options) => Storage = defineStorage({
  name: "s3",
  options: z.strictObject({ urlFrom: envNameSchema, partMiB: z.int().min(5).max(512).optional() }),
  pathFault(path) {
    const hasEmptyFolder = /^\/|\/\//.test(path.replace(/^s3:\/\//, ""));
    return (
      remotePathFault("s3", path) ?? (hasEmptyFolder ? 'starts with "/" or has "//". Remove the extra one.' : undefined)
    );
  },
  peers: { packages: ["@aws-sdk/client-s3"], from: import.meta.url },
  load: () => import("./run.ts"),
});
