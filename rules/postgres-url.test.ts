import { expect, test } from "vitest";
import { hostsOf, preferringTls, verifiesServer } from "./postgres-url.ts";

test.each([
  ["postgres://u:p@db/x", {}, "?sslmode=prefer", ["db"], false],
  ["postgres://a:1,b:2/x?application_name=y", {}, "&sslmode=prefer", ["a", "b"], false],
  ["postgres://u:p@ss@[::1]:5432/x?sslmode=disable", { PGSSLMODE: "verify-full" }, "", ["[::1]"], false],
  ["postgres://db/x?sslmode=require", {}, "", ["db"], false],
  ["postgres://db/x?sslrootcert=ca.pem", {}, "", ["db"], true],
  ["postgres:///x", { PGHOST: "db", PGSSLMODE: "verify-full" }, "", ["db"], true],
  ["postgres://localhost/x?host=%2Frun%2Fpostgresql", {}, "", ["/run/postgresql"], false],
])("%s with %j", (url, env, added, hosts, verified) => {
  expect([preferringTls(url, env), hostsOf(url, env), verifiesServer(url, env)]).toEqual([
    url + added,
    hosts,
    verified,
  ]);
});
