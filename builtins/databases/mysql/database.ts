import { type Database, defineDatabase } from "../../../extend.ts";
import { columnType } from "./column-type.ts";
import { commitsImplicitly } from "./implicit-commits.ts";
import { keyDefinitions } from "./key.ts";

export const mysqlDatabase: Database = defineDatabase({
  name: "mysql",
  urlPrefixes: ["mysql://", "mariadb://"],
  urlExample: "mysql://USER:PASSWORD@HOST:PORT/DATABASE",
  dialect: {
    lineComment: /(?:--(?=\s|$)|#)[^\r\n]*/,
    // The server runs what is in a /*! comment.
    quoteStart: /['"`]|\/\*M?!/,
    quoted: /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|\/\*M?!.*?\*\//s,
    hasDelimiterLines: true,
    commitsImplicitly,
    columnType,
    keyDefinitions,
    booleansAreIntegers: true,
    tableOptions: "engine = InnoDB default charset = utf8mb4",
  },
  load: () => import("./driver.ts"),
});
