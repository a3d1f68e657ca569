import { describe, expect, test } from "vitest";
import { dimension, event, plan } from "../../index.ts";
import { at, daily, every, job, start } from "../../simulation/stories.fixture.ts";

const DAY = "2027-03-01";

/** Each run as `MEMBERS PERIOD[#NUMBER] STATUS [stale]`. */
function told(simulation, task, period?) {
  return simulation
    .runs(task)
    .filter((run) => (period ?? run.period) === run.period)
    .map(({ partition = {}, period, number, status, stale }) =>
      [Object.values(partition).join("/"), period.slice(5) + (number > 1 ? `#${number}` : ""), status, stale && "stale"]
        .filter(Boolean)
        .join(" "),
    );
}

function pipeline(loadOptions = {}, totalOptions = {}) {
  const region = dimension("region", { values: ["eu", "us"] });
  const tenant = dimension("tenant");
  const load = job("load", { on: daily("02:00"), per: [tenant, region], ...loadOptions });
  const mart = job("mart", { after: load, per: tenant });
  const total = job("total", { after: mart, ...totalOptions });
  const simulation = start([total]).members(tenant, ["a", "b"]);
  return { region, tenant, load, mart, total, simulation };
}

describe("matching", () => {
  test("shared dimensions match, and the input's others are gathered", () => {
    const { simulation, load, mart, total } = pipeline();
    simulation.behave(load, { partition: { tenant: "b", region: "us" }, takes: "1h" }).advanceTo(at("02:30"));
    expect(told(simulation, mart)).toEqual(["a 03-01 succeeded"]);
    expect(told(simulation, total)).toEqual([]);
    simulation.advanceTo(at("04:00"));
    const [{ releasedBy }] = simulation.runs(mart, { partition: { tenant: "b" } });
    expect(releasedBy.map(({ partition }) => `${partition.tenant} ${partition.region}`).sort()).toEqual([
      "b eu",
      "b us",
    ]);
    expect(simulation.runs(total)).toMatchObject([{ status: "succeeded", startedAt: "2027-03-01T03:01:00.000Z" }]);
  });

  test("a failure holds up its own partition and what gathers it, and why names it", () => {
    const { simulation, load, mart, total } = pipeline();
    simulation.behave(load, { partition: { tenant: "b", region: "eu" }, number: 1, fails: true });
    simulation.advanceTo(at("03:00"));
    expect(told(simulation, mart)).toEqual(["a 03-01 succeeded"]);
    expect(simulation.why(total, DAY).rootCauses).toMatchObject([
      {
        subject: { name: "load", partition: { region: "eu", tenant: "b" } },
        summary: "load[region=eu, tenant=b] 2027-03-01 failed: The simulation made it fail.",
        fix: "tidegate retry load --partition region=eu --partition tenant=b --period 2027-03-01",
      },
    ]);
    expect(simulation.why(load, DAY).reason.summary).toBe(
      "load 2027-03-01 has these partitions: 1 failed, 3 succeeded.",
    );
    simulation.retry(load, DAY).advance("1h");
    expect(told(simulation, load).filter((run) => run.includes("#2"))).toEqual(["eu/b 03-01#2 succeeded"]);
    expect(told(simulation, total)).toEqual(["03-01 succeeded"]);
  });

  test("an event is sent for one member, and fans out over the task's other dimensions", () => {
    const region = dimension("region", { values: ["eu", "us"] });
    const tenant = dimension("tenant", { values: ["a", "b"] });
    const landed = event("landed", { cycle: "day", per: tenant });
    const load = job("load", { after: landed, per: [tenant, region] });
    const simulation = start([load]).send(landed, { period: DAY, partition: { tenant: "a" } });
    expect(told(simulation, load)).toEqual(["eu/a 03-01 running", "us/a 03-01 running"]);
    expect(() => simulation.send(landed, { period: DAY, partition: { tenant: "c" } })).toThrow("no partition tenant=c");
    expect(() => simulation.send(landed, { period: DAY })).toThrow("is per tenant, and no member was given");
    expect(() => simulation.send(landed, { period: DAY, partition: { shop: "a" } })).toThrow('no dimension "shop"');
  });

  test("a group may mix dimensions, and .failed fires for the member that failed", () => {
    const tenant = dimension("tenant", { values: ["a", "b"] });
    const [load, rates, alert] = [job("load", { per: tenant }), job("rates"), job("alert", { per: tenant })];
    const nightly = plan("nightly", {
      groups(group) {
        const first = group("first", { on: daily("02:00"), tasks: [load, rates] });
        group("second", { after: first.failed, tasks: [alert] });
      },
    });
    const simulation = start([nightly]).behave(load, { partition: { tenant: "b" }, fails: true });
    simulation.advanceTo(at("03:00"));
    expect(told(simulation, rates)).toEqual(["03-01 succeeded"]);
    expect(told(simulation, alert)).toEqual(["a 03-01 skipped", "b 03-01 succeeded"]);
  });

  test("a gather over no members waits, and says so", () => {
    const tenant = dimension("tenant");
    const load = job("load", { on: daily("02:00"), per: tenant });
    const total = job("total", { on: daily("03:00"), after: load });
    const simulation = start([total]).advanceTo(at("05:00"));
    expect(told(simulation, total)).toEqual(["03-01 waiting"]);
    expect(simulation.why(total, DAY).rootCauses).toMatchObject([{ code: "no-members" }]);
    expect(() => simulation.run(load, DAY)).toThrow("no member of tenant counts");
    simulation.members(tenant, { value: "a" }).advance("1h");
    expect(told(simulation, total)).toEqual(["03-01 succeeded"]);
  });

  test("a queue cannot be gathered", () => {
    const order = event("order", { per: dimension("shop") });
    expect(() => start([job("ship", { after: order })])).toThrow("a queue cannot be gathered");
  });
});

describe("members", () => {
  test("one that is added today is not awaited for yesterday", () => {
    const { simulation, tenant, mart, total } = pipeline({ on: daily("02:00", { for: "previous" }) });
    simulation.advanceTo(at("03-02T01:00")).members(tenant, ["a", "b", "c"]).advanceTo(at("03-03T05:00"));
    expect(told(simulation, mart).filter((run) => run.startsWith("c"))).toEqual(["c 03-02 succeeded"]);
    expect(told(simulation, total)).toEqual(["02-28 succeeded", "03-01 succeeded", "03-02 succeeded"]);
  });

  test("a window leaves out the days before a member was added", () => {
    const tenant = dimension("tenant");
    const load = job("load", { on: daily("02:00"), per: tenant });
    const trend = job("trend", { after: load.over("day", -6, 0), per: tenant });
    const simulation = start([trend]).members(tenant, { value: "a" }).advanceTo(at("03-02T05:00"));
    expect(simulation.runs(trend).map(({ releasedBy }) => releasedBy.length)).toEqual([1, 2]);
  });

  test("a late one catches up, and the gather that ran without it is stale and does not fire again", () => {
    const { simulation, tenant, mart, total } = pipeline();
    simulation.advanceTo(at("09:00")).members(tenant, { value: "c" }).advance("1h");
    expect(told(simulation, mart)).toEqual(["a 03-01 succeeded", "b 03-01 succeeded", "c 03-01 succeeded"]);
    expect(told(simulation, total)).toEqual(["03-01 succeeded stale"]);
  });

  test("a gather that is forced before the late member has run is stale again once it has", () => {
    const { simulation, tenant, total } = pipeline();
    simulation.advanceTo(at("09:00")).members(tenant, { value: "c" }).retry(total, DAY, { force: true }).advance("1h");
    expect(told(simulation, total).at(-1)).toBe("03-01#2 succeeded stale");
  });

  test.each(["retry", "backfill"])("a %s of a stale gather waits for a late member that has not run", (action) => {
    const { simulation, tenant, load, total } = pipeline();
    simulation.advanceTo(at("03-08T10:00")).members(tenant, { value: "c", from: DAY }).advance("1h");
    if (action === "retry") simulation.retry(total, DAY);
    else simulation.backfill(total, { from: DAY, through: DAY });
    expect(told(simulation.advance("1h"), total, DAY).at(-1)).toBe("03-01#2 waiting");
    const late = { from: DAY, through: DAY, partition: { tenant: "c" }, downstream: "waiting" };
    expect(told(simulation.backfill(load, late).advance("1h"), total, DAY).at(-1)).toBe("03-01#2 succeeded");
    expect(simulation.runs(total).find(({ number }) => number === 2).releasedBy).toHaveLength(3);
  });

  test("a gather that is released but has not started waits for a late member", () => {
    const { simulation, tenant, total } = pipeline({}, { mode: "paused" });
    simulation.advanceTo(at("09:00")).members(tenant, { value: "c" }).resume(total, { period: DAY }).advance("1h");
    expect(told(simulation, total)).toEqual(["03-01 paused"]);
    simulation.resume(total, { period: DAY }).advance("1h");
    expect(simulation.runs(total)[0].releasedBy).toHaveLength(3);
  });

  test("one that has departed holds nothing up, and gets no more runs", () => {
    const { simulation, tenant, load, total } = pipeline();
    simulation.behave(load, { partition: { tenant: "b" }, fails: true }).advanceTo(at("09:00"));
    simulation.members(tenant, ["a"]).advanceTo(at("03-02T09:00"));
    expect(told(simulation, total)).toEqual(["03-01 succeeded", "03-02 succeeded"]);
    expect(told(simulation, load, "2027-03-02")).toEqual(["eu/a 03-02 succeeded", "us/a 03-02 succeeded"]);
  });

  test("one that a list drops over midnight loses no day", () => {
    const { simulation, tenant, mart, total } = pipeline({ on: daily("02:00", { for: "previous" }) });
    simulation.advanceTo(at("23:00")).members(tenant, ["a"]).advanceTo(at("03-02T03:00"));
    simulation.members(tenant, ["a", "b"]).advance("1h");
    expect(told(simulation, mart, DAY)).toEqual(["a 03-01 succeeded", "b 03-01 succeeded"]);
    expect(told(simulation, total, DAY)).toEqual(["03-01 succeeded stale"]);
  });

  test("one that left in mid-month still gets that month's close", () => {
    const tenant = dimension("tenant");
    const on = every({ every: "month", on: [2], at: "02:00", for: "previous", covers: "month" });
    const close = job("close", { on, per: tenant });
    const simulation = start([close]).members(tenant, { value: "left", from: "2027-01-01", through: "2027-02-10" });
    simulation.members(tenant, { value: "new" }).advanceTo(at("03-03T00:00"));
    expect(simulation.runs(close).map(({ partition }) => partition.tenant)).toEqual(["left"]);
  });

  test("an empty list retires nobody, and a list leaves alone what operators have changed", () => {
    const { simulation, tenant, mart } = pipeline();
    expect(() => simulation.members(tenant, [])).toThrow("came back empty");
    simulation.members(tenant, { value: "b", through: "2027-02-28" }).members(tenant, { value: "c" });
    simulation.members(tenant, ["a", "b"]).advanceTo(at("05:00"));
    expect(told(simulation, mart)).toEqual(["a 03-01 succeeded", "c 03-01 succeeded"]);
  });

  test("giving a task dimensions does not run again what it ran whole", () => {
    const on = daily("02:00");
    const simulation = start([job("load", { on })]).advanceTo(at("05:00"));
    const tenant = dimension("tenant");
    const load = job("load", { on, per: tenant });
    simulation.deploy([load]).members(tenant, ["a"]).advanceTo(at("03-02T05:00"));
    expect(told(simulation, load)).toEqual(["03-01 succeeded", "a 03-02 succeeded"]);
  });
});

describe("running", () => {
  test.each([undefined, "database"])("concurrency caps a task's runs over its partitions, with pool %s", (pool) => {
    const tenant = dimension("tenant", { values: ["a", "b", "c", "d", "e"] });
    const load = job("load", { on: daily("02:00"), per: tenant, concurrency: 2, pool });
    const simulation = start([load], "00:00", { project: "test", pools: { database: 3 } }).advanceTo(at("02:00"));
    expect(simulation.why(load, DAY, { partition: { tenant: "e" } }).reason.summary).toContain(
      "its task's concurrency",
    );
    simulation.advanceTo(at("03:00"));
    expect(simulation.runs(load).map(({ startedAt }) => startedAt.slice(14, 16))).toEqual([
      "00",
      "00",
      "01",
      "01",
      "02",
    ]);
  });

  test("afterPrevious goes by partition", () => {
    const tenant = dimension("tenant", { values: ["a", "b"] });
    const load = job("load", { on: daily("02:00"), per: tenant, afterPrevious: true });
    const simulation = start([load]).behave(load, { partition: { tenant: "a" }, period: DAY, fails: true });
    expect(told(simulation.advanceTo(at("03-02T05:00")), load, "2027-03-02")).toEqual([
      "a 03-02 waiting",
      "b 03-02 succeeded",
    ]);
  });

  test("a pause is of one member or of all, those that come later included", () => {
    const tenant = dimension("tenant");
    const load = job("load", { on: daily("02:00"), per: tenant });
    const simulation = start([load]).members(tenant, ["a", "b"]);
    simulation.pause(load, { partition: { tenant: "a" } }).pause(load, { period: "2027-03-02" });
    simulation.members(tenant, { value: "c" }).advanceTo(at("03-02T05:00"));
    expect(told(simulation, load, DAY)).toEqual(["a 03-01 paused", "b 03-01 succeeded", "c 03-01 succeeded"]);
    expect(told(simulation, load, "2027-03-02")).toEqual(["a 03-02 paused", "b 03-02 paused", "c 03-02 paused"]);
    simulation.resume(load, { held: "all" }).advance("1h");
    expect(new Set(simulation.runs(load).map(({ status }) => status))).toEqual(new Set(["succeeded"]));
  });

  test("a pause of a region holds tenants that come later, until it is resumed", () => {
    const { simulation, tenant, load } = pipeline();
    const us = { partition: { region: "us" } };
    const paused = (day) => told(simulation, load, day).filter((run) => run.endsWith("paused"));
    simulation.pause(load, us).members(tenant, { value: "c" }).advanceTo(at("03:00"));
    expect(paused(DAY)).toEqual(["us/a 03-01 paused", "us/b 03-01 paused", "us/c 03-01 paused"]);
    simulation
      .resume(load, { ...us, held: "all" })
      .members(tenant, { value: "d" })
      .advance("1d");
    expect([...paused(DAY), ...paused("2027-03-02")]).toEqual([]);
  });

  test("a backfill takes each member's own periods", () => {
    const tenant = dimension("tenant");
    const load = job("load", { on: daily("02:00"), per: tenant });
    const simulation = start([load])
      .members(tenant, { value: "a", from: "2027-02-27" })
      .members(tenant, { value: "b" });
    simulation.backfill(load, { from: "2027-02-25", through: "2027-02-28" }).advance("1h");
    expect(told(simulation, load)).toEqual(["a 02-27 succeeded", "a 02-28 succeeded"]);
  });
});
