// What MySQL's columns change in a value even in strict mode.
import type { Column } from "../../../extend.ts";

type Limits = Omit<Column, "name" | "kind">;

const TIME = /^-?(\d+ )?\d+:\d\d?(:\d\d?(\.\d+)?)?$/;

/** `type` is as SHOW COLUMNS gives it. */
export function limitsOfType(type: string): Limits {
  const [, name, size, scale] = /^(\w+)(?:\((\d+)(?:,(\d+))?\))?/.exec(type) ?? [];
  switch (name) {
    case "decimal":
      return { scale: Number(scale ?? 0) };
    case "float":
    case "double":
      return { scale: scale === undefined ? undefined : Number(scale), isSingle: name === "float" };
    case "datetime":
    case "timestamp":
      return { scale: Number(size ?? 0) };
    case "time":
      // It would drop a date, and read 1230 as 00:12:30.
      return {
        scale: Number(size ?? 0),
        hasNoBlank: true,
        alters: (cell) => (TIME.test(cell.trim()) ? undefined : "is not written as HH:mm:ss"),
      };
    case "year":
      return {
        hasNoBlank: true,
        alters: (cell) => (/^\d{4}$/.test(cell.trim()) ? undefined : "is not a year of four digits"),
      };
    case "bit":
      return { width: Number(size) };
    case "binary":
      return {
        alters: (cell) => (cell.length - 2 < Number(size) * 2 ? `would be padded to ${size} bytes` : undefined),
      };
    case "uuid":
    case "inet4":
    case "inet6":
      return { hasNoBlank: true };
    case "enum":
      return { hasNoBlank: !/[(,]''[,)]/.test(type), alters: memberCheck(type) };
    case "set":
      return { alters: memberCheck(type) };
    default:
      return {};
  }
}

/** A number that is no member would be taken as a member's position. */
function memberCheck(type: string): Limits["alters"] {
  const members = new Set([...type.matchAll(/'((?:[^']|'')*)'/g)].map(([, member]) => member));
  return (cell) =>
    /^\s*\+?\d+\s*$/.test(cell) && !members.has(cell) ? "is not one of the column's values" : undefined;
}
