// A project written as a user would, for the tests of types, compiling and diffing.
import { calendar, event, plan, schedule, task } from "tidegate";
import { z } from "zod";

const copyUsers = async (_key: string): Promise<number> => 1;
const stage = async (_start: Date, _end: Date): Promise<{ table: string }> => ({ table: "staged" });
const merge = async (_table: string): Promise<void> => {};
const page = (_message: string): void => {};
const drop = merge;
const convert = (uri: string): string => uri;
const report = async (): Promise<void> => {};
const closeBooks = (): null => null;

const workdays = calendar("workdays", {
  weekdays: ["mon", "tue", "wed", "thu", "fri"],
  except: ["2027-05-03"],
  plus: ["2027-05-08"],
});
// Friday's period runs early on Saturday.
const nightly = schedule("nightly", { every: "day", at: "02:00", for: "previous", calendar: workdays });
const morning = schedule("morning", { every: "day", at: "07:00", for: "previous", calendar: workdays });

export const ratesLanded = event("rates-landed", {
  cycle: "day",
  validFor: "36h",
  payload: z.object({ uri: z.string() }),
});

export const odsUsers = task("ods-users", { run: ({ period }) => copyUsers(period.key) }); // one node

export const odsOrders = task("ods-orders", {
  owner: "data-platform",
  tags: ["ods"],
  retry: { attempts: 3, delay: "2m" },
  timeout: "1h",
  nodes(node) {
    const extract = node("extract", { run: ({ period }) => stage(period.start, period.end) });
    const load = node("load", { after: { extract }, run: ({ input }) => merge(input.extract.table) });
    node("alert", { after: { error: load.failed }, run: ({ input }) => page(input.error.message) });
    node("cleanup", { after: { extract, load: load.always }, run: ({ input }) => drop(input.extract.table) });
  },
});

export const dwSales = task("dw-sales", { run: ({ event }) => convert(event(ratesLanded).uri) });
export const dmRevenue = task("dm-revenue", { run: report });

export const warehouse = plan("warehouse", {
  groups(group) {
    const ods = group("ODS", { tasks: [odsOrders, odsUsers], on: nightly });
    const dw = group("DW", { tasks: [dwSales], after: [ods, ratesLanded] });
    group("DM", { tasks: [dmRevenue], after: [dw], on: morning, ifNotReady: "skip" });
  },
});

// A task with a trigger of its own is a group of one.
export const monthEnd = task("month-end", {
  on: schedule("first-of-month", { every: "month", on: 1, at: "06:00", for: "previous", covers: "month" }),
  after: [dwSales.over("month", 0)],
  run: closeBooks,
});
