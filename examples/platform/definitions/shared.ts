// What both teams use.
import { connection, dimension, schedule } from "tidegate";
import { s3 } from "tidegate/s3";

export const nightly = schedule("nightly", { every: "day", at: "02:00", for: "previous" });
export const tenant = dimension("tenant", { values: ["acme", "globex", "initech"] });

export const warehouse = connection("warehouse", { kind: "postgres", urlFrom: "WAREHOUSE_URL" });
export const lake = s3({ urlFrom: "LAKE_URL" });
