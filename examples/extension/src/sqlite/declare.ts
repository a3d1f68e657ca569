import { type Database, defineDatabase } from "tidegate/extend";

/** SQLite. Its URL is `sqlite:` and the path of a file, which is created if it is not there. */
export const sqlite: Database = defineDatabase({
  name: "sqlite",
  urlPrefixes: ["sqlite:"],
  urlExample: "sqlite:/PATH/TO/FILE.db",
  dialect: {
    quoteStart: /['"`[]/,
    quoted: /'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]/,
    opensBody: (words) => words.at(-1) === "begin" && words[0] === "create" && words.slice(1, 3).includes("trigger"),
    booleansAreIntegers: true,
    rowLock: "",
  },
  load: () => import("./driver.ts"),
});
