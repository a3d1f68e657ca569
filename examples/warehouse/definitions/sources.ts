import { connection, event } from "tidegate";
import { z } from "zod";

export const warehouse = connection("warehouse", { kind: "postgres", urlFrom: "WAREHOUSE_URL" });

export const ratesLanded = event("rates-landed", {
  description: "The day's exchange rates, as US dollars for one unit. The treasury's system sends them by HTTP.",
  cycle: "day",
  payload: z.object({ EUR: z.number().positive(), GBP: z.number().positive(), CNY: z.number().positive() }),
});
