import { expect, test } from "vitest";
import { mysqlDatabase } from "../mysql/database.ts";
import { postgresDatabase } from "../postgres/database.ts";
import { splitScript } from "./split.ts";

const dialects = { postgres: postgresDatabase.dialect, mysql: mysqlDatabase.dialect };

test.each<[keyof typeof dialects, string, string[]]>([
  [
    "postgres",
    "select :a::int, b[1:n]; ; -- :c;\nselect ':d;', \"e;\"",
    ["select ?::int, b[1:n]", "select ':d;', \"e;\""],
  ],
  ["postgres", "select e'\\';', 'a\\'; select $f$ $$; :g $f$", ["select e'\\';', 'a\\'", "select $f$ $$; :g $f$"]],
  ["postgres", "/* a /* b; */ ; */ select 1", ["select 1"]],
  [
    "postgres",
    "create function f() begin atomic select case when a then 1 end; end; b",
    ["create function f() begin atomic select case when a then 1 end; end", "b"],
  ],
  [
    "mysql",
    "select 'a\\';', `:b`, @c := :d # ;\n; select 1--1;/*! e */",
    ["select 'a\\';', `:b`, @c := ? # ;\n", "select 1--1", "/*! e */"],
  ],
  [
    "mysql",
    "DELIMITER $$\ncreate procedure p() begin a; end$$\ndelimiter ;\ncall p();",
    ["create procedure p() begin a; end", "call p()"],
  ],
])("splits %s: %j", (dialect, script, statements) => {
  expect(splitScript(script, dialects[dialect]).map(({ parts }) => parts.join("?"))).toEqual(statements);
});
