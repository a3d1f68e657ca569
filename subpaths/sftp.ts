// `tidegate/sftp`. It needs the optional peer `ssh2`.
export { type SftpOptions, sftp } from "../builtins/storages/sftp/storage.ts";
