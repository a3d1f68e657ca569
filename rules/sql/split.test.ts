import { expect, test } from "vitest";
import { type Dialect, splitScript } from "./split.ts";

test.each<[Dialect, string, string[]]>([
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
  expect(splitScript(script, dialect).map(({ parts }) => parts.join("?"))).toEqual(statements);
});
