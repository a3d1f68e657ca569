import { expect, onTestFinished, test } from "vitest";
import { schedule, task } from "../index.ts";
import { diagnose } from "../operations/maintenance/doctor.ts";
import { ZONE_RULES_VERSION } from "../rules/time/zone-rules.ts";
import { Store } from "../store/store.ts";
import { startEngine } from "./support/engine.ts";
import { temporalAddress } from "./support/servers.ts";

test("newer zone rules take over without losing a firing, and stop the processes with older ones", async () => {
  const noon = schedule("noon", { every: "day", at: "12:00", timeZone: "America/Vancouver" });
  const { sql, databaseUrl, services } = await startEngine([task("a", { on: noon, run() {} })], { worker: false });
  const open = () => Store.open({ databaseUrl, poolSize: 1 }).then((store) => store.close());
  const doctor = async () =>
    (await diagnose({ DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporalAddress() }, false)).find(
      ({ name }) => name === "time zone rules",
    );
  const cursors = () => sql`select next_at from tidegate.cursors`;
  const right = await cursors();
  expect(await doctor()).toMatchObject({ status: "ok", detail: expect.stringContaining(ZONE_RULES_VERSION) });

  // By the rules of 2025, noon in Vancouver came an hour later in winter.
  await sql`update tidegate.installation set zone_rules = '2025a'`;
  await sql`update tidegate.cursors set next_at = next_at + interval '1 hour'`;
  expect(await doctor()).toMatchObject({ status: "failed", detail: expect.stringContaining("uses 2025a") });
  expect(await cursors()).not.toEqual(right);
  await open();
  expect(await cursors()).toEqual(right);
  expect(await doctor()).toMatchObject({ status: "ok" });

  await sql`update tidegate.installation set zone_rules = '2999a'`;
  // The engine's own clean-up needs a store that works.
  onTestFinished(() => sql`update tidegate.installation set zone_rules = ${ZONE_RULES_VERSION}`.then(() => {}));
  const refusal = { kind: "unavailable", message: expect.stringContaining("time zone rules 2999a") };
  await expect(open()).rejects.toMatchObject(refusal);
  await expect(services.store.inspect(() => {})).rejects.toMatchObject(refusal);
  expect(await services.store.outdated).toMatchObject(refusal);
  expect(await doctor()).toMatchObject({ status: "failed", fix: expect.stringContaining("same versions") });
});
