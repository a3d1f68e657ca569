import { randomBytes } from "node:crypto";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { scratchFolder } from "../definitions/load/scratch-folder.fixture.ts";
import { s3 } from "../subpaths/s3.ts";
import { sync } from "./support/data-nodes.ts";
import { MINIO_ACCOUNT, startCuttingProxy, startMinio } from "./support/storage-servers.ts";
import { arrived, bulkyCsv, get, put, sessionOn, testStorage, variableWith } from "./support/storage-stories.ts";

const MIB = 1024 * 1024;
const minio = await startMinio();
const proxy = await startCuttingProxy(minio.port);
afterAll(() => {
  proxy.close();
  return minio.stop();
});

function storageAt({ port = minio.port, bucket = "lake", account = MINIO_ACCOUNT } = {}) {
  const token = account.sessionToken ? `&sessionToken=${account.sessionToken}` : "";
  const credentials = `${account.accessKeyId}:${encodeURIComponent(account.secretAccessKey)}`;
  const url = `s3://${credentials}@${bucket}/team?endpoint=http://127.0.0.1:${port}${token}`;
  return s3({ urlFrom: variableWith(url), partMiB: 5 });
}

const storage = storageAt();
const flaky = storageAt({ port: proxy.port });
const localCsv = () => ({ csv: join(scratchFolder({}), "out.csv"), mode: "replace" });
const uploads = async () => (await minio.client.listMultipartUploads({ Bucket: "lake" })).Uploads ?? [];

// They expire while the other tests run.
const shortLived = await minio.temporaryAccount("readwrite", 8);

testStorage(storage);

test("an object has arrived as soon as it is there", async () => {
  expect(await arrived({ storage }, "new.csv")).toBeUndefined();
  await put(await sessionOn(storage), "new.csv", "id\n1\n");
  expect(await arrived({ storage }, "new.csv")).toMatchObject({ path: "s3://lake/team/new.csv" });
});

test("a file in parts shows only when whole, and survives a cut in each direction", async () => {
  const [direct, session] = [await sessionOn(storage), await sessionOn(flaky)];
  const bytes = randomBytes(5 * MIB + 1000);
  proxy.cut(MIB, 1);
  const draft = await session.create(session.locate("parts"));
  await draft.write(bytes);
  expect(await get(direct, "parts")).toBeUndefined();
  await draft.commit();
  await draft.close();
  expect(proxy.cuts).toBe(1);
  proxy.cut(MIB, 1);
  expect(bytes.equals(await get(session, "parts"))).toBe(true);
  expect(proxy.cuts).toBe(1);
});

test("an upload that is cut each time leaves the old object, and no parts", async () => {
  const direct = await sessionOn(storage);
  await put(direct, "kept", "old");
  proxy.cut(100_000);
  await expect(put(await sessionOn(flaky), "kept", randomBytes(5 * MIB + 1))).rejects.toThrow(
    "The request for s3://lake/team/kept failed",
  );
  expect(String(await get(direct, "kept"))).toBe("old");
  expect(await uploads()).toEqual([]);
});

test("a download that is cut each time loads nothing", async () => {
  await put(await sessionOn(storage), "cut.csv", bulkyCsv(500));
  proxy.cut(200_000);
  const to = localCsv();
  const { error } = await sync({ from: { csv: "cut.csv", storage: flaky }, to });
  expect(error.message).toContain("The request for s3://lake/team/cut.csv failed");
  expect(existsSync(to.csv)).toBe(false);
});

test("an object that is replaced or deleted while it is read fails the read", async () => {
  const session = await sessionOn(storage);
  await put(session, "moving", "old version");
  const file = await session.open(session.locate("moving"));
  expect(Buffer.from(await file.read(0, 3)).toString()).toBe("old");
  await put(session, "moving", "NEW VERSION");
  await expect(file.read(4, 7)).rejects.toThrow("s3://lake/team/moving changed while it was read");
  await session.remove(file.path);
  await expect(file.read(4, 7)).rejects.toThrow("changed while it was read");
});

test("a writer whose locked object was changed behind its back does not overwrite it", async () => {
  const [session, other] = [await sessionOn(storage), await sessionOn(storage)];
  await put(other, "fenced", "first");
  const lock = await session.lock(session.locate("fenced"));
  await put(other, "fenced", "second");
  await expect(put(session, "fenced", "first and more")).rejects.toThrow("was changed while this load held its lock");
  await lock.release();
  expect(String(await get(other, "fenced"))).toBe("second");
});

test("a pattern finds files past the first 1,000 keys", async () => {
  const session = await sessionOn(storage);
  await put(session, "many/a.csv", "id\n1\n");
  await put(session, "many/z.csv", "id\n2\n");
  // Copying MinIO's own folders is far quicker than a thousand requests.
  const many = join(minio.objects, "team/many");
  for (let n = 0; n < 1010; n++) cpSync(join(many, "a.csv"), join(many, `m${n}.txt`), { recursive: true });
  const firstPage = await minio.client.listObjectsV2({ Bucket: "lake", Prefix: "team/many/" });
  expect(firstPage.IsTruncated).toBe(true);
  const to = localCsv();
  await sync({ from: { csv: "many/*.csv", storage }, to });
  expect(readFileSync(to.csv, "utf8")).toBe("id\n1\n2\n");
});

test("expired credentials are named as the cause, and are never taken for a missing file", async () => {
  const account = shortLived;
  const temporary = storageAt({ account });
  const look = () => arrived({ storage: temporary }, "absent.csv").catch((error) => error.message);
  await expect
    .poll(look, { interval: 500 })
    .toMatch(/credentials for s3:\/\/lake\/team\/absent.csv are missing, wrong or expired/);
  const { error } = await sync({ from: { csv: "absent.csv", storage: temporary }, to: localCsv() });
  expect(error.message).toMatch(/expired.*Renew them in TEST_/);
  for (const secret of [account.secretAccessKey, account.sessionToken]) expect(error.message).not.toContain(secret);
});

test("an account that may only upload can replace a file, and cannot append to one", async () => {
  const from = { csv: join(scratchFolder({ "in.csv": "id\n1\n" }), "in.csv") };
  const to = { csv: "upload.csv", storage: storageAt({ account: await minio.temporaryAccount("writeonly", 900) }) };
  for (const _ of ["new", "again"])
    expect((await sync({ from, to: { ...to, mode: "replace" } })).error).toBeUndefined();
  expect((await sync({ from, to: { ...to, mode: "append" } })).error.message).toContain("was refused");
  const { Contents } = await minio.client.listObjectsV2({ Bucket: "lake", Prefix: "team/", Delimiter: "/" });
  expect(Contents.map(({ Key }) => Key).filter((key) => key.includes("upload"))).toEqual(["team/upload.csv"]);
});

test.each([
  [{ account: { ...MINIO_ACCOUNT, secretAccessKey: "not-the-secret" } }, "SignatureDoesNotMatch"],
  [{ bucket: "pond" }, "The bucket of s3://pond/team/a.csv was not found"],
])("a wrong declaration is not a missing file: %#", async (changes, message) => {
  await expect(arrived({ storage: storageAt(changes) }, "a.csv")).rejects.toThrow(message);
});

test.each(["s3://pond/team/a.csv", "s3://lake/other/a.csv", "../other/a.csv"])(
  "%s is outside the storage",
  async (path) => {
    await expect(arrived({ storage }, path)).rejects.toThrow(/is not on this storage|could lead out/);
  },
);
