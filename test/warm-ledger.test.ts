// What a process keeps between transactions must never hide what another did, or show what was not committed.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { expect, onTestFinished, test } from "vitest";
import { event } from "../index.ts";
import { acceptEvent } from "../operations/engine/events.ts";
import { transact } from "../operations/runtime/transact.ts";
import { eventNamed } from "../rules/catalog/lookup.ts";
import { openApi } from "./support/api.ts";
import { createDatabase } from "./support/servers.ts";

const project = "warm";

async function twoProcesses() {
  const options = { databaseUrl: await createDatabase(), poolSize: 2 };
  const [a, b] = [await openApi(options), await openApi(options)];
  onTestFinished(() => Promise.all([a.close(), b.close()]).then(() => {}));
  await a.deploy(project, [event("landed", { cycle: "day" })]);
  return [a.services, b.services];
}

/** Gives the occurrence's number, which is one more than the last that the ledger knows of. */
function send(services, { lock = project, alsoWrite = undefined, sentBy = "test" } = {}) {
  const sending = { period: "2027-03-01", payload: { sentBy }, sentBy };
  const accept = (ledger) => {
    const { id } = acceptEvent(ledger, eventNamed(ledger.catalog, { project, name: "landed" }), sending);
    return ledger.occurrence(id).number;
  };
  return transact(services, lock, accept, alsoWrite);
}

test("a process that wrote last needs one round trip to lock, and one to commit", async () => {
  const [a] = await twoProcesses();
  let roundTrips = 0;
  const count = () => roundTrips++;
  subscribe("tracing:postgres:query:start", count);
  onTestFinished(() => void unsubscribe("tracing:postgres:query:start", count));
  const ofOneSend = async () => {
    roundTrips = 0;
    await send(a, { sentBy: "the same" });
    return roundTrips;
  };
  expect(await ofOneSend()).toBeGreaterThan(2);
  await expect.poll(ofOneSend).toBe(2);
});

test("it sees what another wrote, under the project's lock or that of all", async () => {
  const [a, b] = await twoProcesses();
  const turns = [[a], [a], [b], [a], [b], [b], [a], [b, null], [a], [a, null], [a], [b]];
  for (const [index, [services, lock]] of turns.entries()) expect(await send(services, { lock })).toBe(index + 1);
});

test("processes that race each take a number of their own", async () => {
  const [a, b] = await twoProcesses();
  const numbers: number[] = [];
  await Promise.all(
    [a, a, b, b].map(async (services) => {
      for (let count = 0; count < 100; count++) numbers.push(await send(services));
    }),
  );
  expect(numbers.sort((x, y) => x - y)).toEqual(Array.from({ length: 400 }, (_, index) => index + 1));
});

test("what failed to commit is forgotten", async () => {
  const [a] = await twoProcesses();
  await a.store.sql`alter table tidegate.occurrences add check (sent_by <> 'refused')`;
  expect(await send(a)).toBe(1);
  await expect(send(a, { sentBy: "refused" })).rejects.toThrow("check constraint");
  expect(await send(a)).toBe(2);
  expect((await a.store.sql`select payload from tidegate.occurrences`).map(({ payload }) => payload)).toEqual([
    { sentBy: "test" },
    { sentBy: "test" },
  ]);
});

test("it sees what further statements did", async () => {
  const [a] = await twoProcesses();
  await send(a);
  await send(a, { alsoWrite: (sql) => [sql`update tidegate.occurrences set number = 7 where number = 1`] });
  expect(await send(a)).toBe(8);
});
