// Too slow for `npm test`, since they wait out real timeouts. The full disk is a small tmpfs, which needs root or sudo.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { check } from "../chaos/check.ts";
import { type Cluster, startCluster } from "../chaos/cluster.ts";
import { LossyNetwork } from "../chaos/lossy-network.ts";
import { Traffic } from "../chaos/traffic.ts";

const asRoot = (...words) => execa(process.getuid() === 0 ? "env" : "sudo", words);

async function busyTraffic(cluster: Cluster) {
  const traffic = new Traffic(cluster);
  const period = traffic.nextPeriod();
  await Promise.all([traffic.send("left", period), traffic.send("right", period)]);
  await expect.poll(cluster.journal).toContainEqual(expect.objectContaining({ node: "slow" }));
  return traffic;
}

async function expectAllDone(cluster: Cluster, traffic: Traffic) {
  await traffic.idle();
  await expect.poll(() => check(cluster.journal()).missing, { timeout: 400_000, interval: 1000 }).toEqual([]);
  expect([...check(cluster.journal()).broken, ...traffic.surprises, ...cluster.crashes()]).toEqual([]);
}

test("after the network has silently dropped every connection, nothing is lost and work resumes", async () => {
  const network = new LossyNetwork();
  const cluster = await startCluster({ size: 1, network });
  onTestFinished(() => cluster.stop().then(() => network.close()));
  const traffic = await busyTraffic(cluster);
  await traffic.send("orders", traffic.nextOrder());

  network.drop();
  void traffic.send("orders", traffic.nextOrder());
  await setTimeout(20_000);
  expect((await cluster.request(0, "/healthz")).status).toBe(200);
  expect(check(cluster.journal()).missing).not.toEqual([]);
  network.heal();
  void traffic.send("orders", traffic.nextOrder());
  await expectAllDone(cluster, traffic);
}, 600_000);

test("while PostgreSQL's disk is full events get 503, and work resumes once there is room", async () => {
  const disk = mkdtempSync(join(tmpdir(), "tidegate-disk-"));
  await asRoot("mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", disk);
  onTestFinished(() => asRoot("umount", disk).then(() => rmSync(disk, { recursive: true })));
  const cluster = await startCluster({ size: 1, postgresDisk: disk });
  onTestFinished(() => cluster.stop());
  const traffic = await busyTraffic(cluster);

  const filler = join(disk, "filler");
  expect(() => writeFileSync(filler, Buffer.alloc(128 * 2 ** 20))).toThrow("ENOSPC");
  // Pages that are already on the disk still have room, so some events are accepted before the first is refused.
  let answer: Response;
  do {
    const order = traffic.nextOrder();
    void traffic.send("orders", order);
    answer = await cluster.request(0, "/v1/events/orders", { payload: order }, { "idempotency-key": order });
  } while (answer.status === 202);
  expect([answer.status, (await answer.json()).detail]).toEqual([503, expect.stringContaining("No space left")]);

  rmSync(filler);
  await expectAllDone(cluster, traffic);
}, 600_000);
