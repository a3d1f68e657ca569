import { posix } from "node:path";
import type { FileEntryWithStats } from "ssh2";
import type { FolderEntry, StorageContext, StorageSession } from "../../../extend.ts";
import { takeLease } from "../lease.ts";
import { hiddenBeside } from "../paths.ts";
import { notOnStorage, parseStorageUrl } from "../remote.ts";
import { closeHandle, createDraft, makeFolderOf, openInput, remove, stat } from "./files.ts";
import { leaseFile } from "./lease-file.ts";
import { logIn } from "./log-in.ts";
import { Server, STATUS } from "./server.ts";
import type { SftpOptions } from "./storage.ts";

const EXAMPLE = "sftp://user:password@host:22/folder";
const IN_HOME = /^\/~(\/|$)|^$/;

export async function connect(options: SftpOptions, context: StorageContext): Promise<StorageSession> {
  const url = parseStorageUrl(context.secret(options.urlFrom), options.urlFrom, EXAMPLE, []);
  const root = `sftp://${url.host}${url.port && `:${url.port}`}`;
  const server = new Server(root, await logIn(root, url, options, context), context.signal);
  const folder = await startingFolder(server, url.path).catch((error) => {
    server.close();
    throw error;
  });

  return {
    locate(path) {
      if (!path.startsWith("sftp://")) return root + posix.resolve(folder, path);
      if (path.startsWith(`${root}/`)) return path;
      throw notOnStorage(path, root);
    },
    async realPath(path) {
      const real = await server.sendUnless<string>([STATUS.missing], path, (channel, at, done) =>
        channel.realpath(at, done),
      );
      return real ? root + real : path;
    },
    async stat(path) {
      const info = await stat(server, path);
      return info && { bytes: info.size, modifiedAt: new Date(info.mtime * 1000), isFolder: info.isDirectory() };
    },
    list: (path, prefix) => list(server, path, prefix),
    open: (path) => openInput(server, path),
    create: (path) => createDraft(server, path),
    remove: (path) => remove(server, path),
    async lock(path) {
      await makeFolderOf(server, path);
      return takeLease(path, leaseFile(server, hiddenBeside(path, "lock")), context.signal);
    },
    close: async () => server.close(),
  };
}

/** As in curl, a URL's path is absolute unless it begins with `/~/`. */
async function startingFolder(server: Server, urlPath: string): Promise<string> {
  if (!IN_HOME.test(urlPath)) return urlPath;
  const home = await server.send<string>(server.root, (channel, _at, done) => channel.realpath(".", done));
  return posix.join("/", home, urlPath.replace(IN_HOME, ""));
}

async function* list(server: Server, folder: string, prefix: string): AsyncGenerator<FolderEntry> {
  const handle = await server.sendUnless<Buffer>([STATUS.missing], folder, (channel, at, done) =>
    channel.opendir(at, done),
  );
  if (!handle) return;
  const nextPage = (): Promise<FileEntryWithStats[] | undefined> =>
    server.sendUnless([STATUS.end], folder, (channel, _at, done) => channel.readdir(handle, done));
  try {
    for (let page = await nextPage(); page; page = await nextPage()) {
      server.signal.throwIfAborted();
      for (const { filename, attrs } of page.filter((entry) => entry.filename.startsWith(prefix))) {
        const target = attrs.isSymbolicLink() ? await stat(server, folder + filename) : attrs;
        yield { name: filename, isFolder: target?.isDirectory() ?? false };
      }
    }
  } finally {
    await closeHandle(server, folder, handle).catch(() => undefined);
  }
}
