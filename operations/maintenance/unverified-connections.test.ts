import { expect, test } from "vitest";
import { unverifiedConnections } from "./unverified-connections.ts";

test("each remote connection that is not verified is named, without its password", () => {
  const found = unverifiedConnections({
    TEMPORAL_ADDRESS: "temporal.example.com:7233",
    DATABASE_URL: "postgres://u:hunter2@db.example.com/x?sslmode=require",
    VERIFIED_URL: "postgresql://db.example.com/x?sslmode=verify-full",
    LOCAL_URL: "postgres://127.0.0.1:5432/x",
    STANDBY_URL: "postgres://localhost,standby.example.com/x",
    SHOP_URL: "mysql://u:hunter2@shop.example.com/x",
    LAX_URL: 'mariadb://shop.example.com/x?ssl={"rejectUnauthorized":false}',
    STRICT_URL: "mysql://shop.example.com/x?ssl={}",
  });
  expect(found.map(({ variable, host }) => `${variable} ${host}`)).toEqual([
    "TEMPORAL_ADDRESS temporal.example.com",
    "DATABASE_URL db.example.com",
    "STANDBY_URL standby.example.com",
    "SHOP_URL shop.example.com",
    "LAX_URL shop.example.com",
  ]);
  expect(JSON.stringify(found)).not.toContain("hunter2");
});
