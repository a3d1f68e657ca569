import { expect, test } from "vitest";
import { parseStorageUrl } from "./remote.ts";
import { s3 } from "./s3/storage.ts";
import { sftp } from "./sftp/storage.ts";

const parse = (url) => parseStorageUrl(url, "LAKE_URL", "s3://KEY:SECRET@bucket", ["sessionToken"]);
const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl";

test("a URL's parts are decoded, and a plus stays a plus", () => {
  expect(parse(" s3://me:a%2Fb+c@lake/my%20team?sessionToken=x+y/z==\n")).toMatchObject({
    ...{ user: "me", password: "a/b+c", host: "lake", path: "/my team" },
    query: { sessionToken: "x+y/z==" },
  });
});

test.each([
  ["s3://me:hunter/2@lake", "cannot be read"],
  ["s3://me:12/hunter@lake", "cannot be read"],
  ["s3://me:12?hunter@lake", "cannot be read"],
  ["s3://me:12#hunter@lake", "cannot be read"],
  ["s3://me:hunter%@lake", "has a bare %"],
  ["https://me:hunter@lake", "has another scheme"],
  ["s3://lake?secret=hunter", "has a parameter other than sessionToken"],
])("%s is refused without being quoted", (url, fault) => {
  expect(() => parse(url)).toThrow(`The URL in LAKE_URL ${fault}.`);
});

test.each([
  {},
  { hostKey: [] },
  { hostKey: "yes" },
  { hostKey: `@revoked host ${KEY}` },
  { hostKey: KEY, hostKeyFrom: "KEY" },
])("SFTP cannot be declared without a host key: %j", (options) =>
  expect(() => sftp({ urlFrom: "URL", ...options })).toThrow(/storage "sftp": hostKey/),
);

test.each(["a/../b.csv", "https://host/a.csv", "a\n.csv", "folder/", "sftp://me:hunter@host/a.csv"])(
  "%j is a path of neither storage",
  (path) => {
    expect(s3({ urlFrom: "URL" }).pathFault(path)).toBeDefined();
    expect(sftp({ urlFrom: "URL", hostKey: KEY }).pathFault(path)).toBeDefined();
  },
);
