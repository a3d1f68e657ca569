// Stands in for a shop's nightly export. A day always gives the same files.
import { createHash } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";

const LANDING = join(import.meta.dirname, "landing");
const CUSTOMERS = 200;
const ORDERS = 2000;

export function exportCustomers(day: string): Promise<string> {
  return writeCsv(`customers-${day}.csv`, "day,customer_id,region", CUSTOMERS, (id) => [
    day,
    id,
    ["Americas", "Asia", "Europe", "Oceania"][draw(4, "region", id)],
  ]);
}

export function exportOrders(day: string): Promise<string> {
  return writeCsv(`orders-${day}.csv`, "day,order_id,customer_id,currency,amount,status", ORDERS, (id) => [
    day,
    id,
    1 + draw(CUSTOMERS, "customer", day, id),
    ["EUR", "GBP", "CNY"][draw(3, "currency", day, id)],
    ((500 + draw(20_000, "cents", day, id)) / 100).toFixed(2),
    draw(10, "status", day, id) === 0 ? "cancelled" : "paid",
  ]);
}

/** A number from 0 up to `limit` that depends on the seed alone. */
function draw(limit: number, ...seed: (string | number)[]): number {
  return createHash("sha256").update(seed.join()).digest().readUInt32BE() % limit;
}

async function writeCsv(name: string, header: string, count: number, row: (id: number) => unknown[]): Promise<string> {
  const lines = Array.from({ length: count }, (_, index) => row(index + 1).join());
  const path = join(LANDING, name);
  await mkdir(LANDING, { recursive: true });
  await writeFile(path, `${[header, ...lines].join("\n")}\n`);
  return path;
}
