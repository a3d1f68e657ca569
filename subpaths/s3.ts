// `tidegate/s3`. It needs the optional peer `@aws-sdk/client-s3`.
export { type S3Options, s3 } from "../builtins/storages/s3/storage.ts";
