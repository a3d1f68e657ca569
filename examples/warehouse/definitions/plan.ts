import { plan, schedule } from "tidegate";
import { dmRevenue } from "./dm.ts";
import { dwSales } from "./dw.ts";
import { odsCustomers, odsOrders } from "./ods.ts";
import { ratesLanded } from "./sources.ts";

// A day is loaded at 02:00 on the day after, when it is complete.
const nightly = schedule("nightly", { every: "day", at: "02:00", for: "previous" });

export const daily = plan("daily", {
  groups(group) {
    const ods = group("ODS", { tasks: [odsOrders, odsCustomers], on: nightly });
    const dw = group("DW", { tasks: [dwSales], after: [ods, ratesLanded] });
    group("DM", { tasks: [dmRevenue], after: [dw] });
  },
});
