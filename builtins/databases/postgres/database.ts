import { type Database, defineDatabase, type StatementFault } from "../../../extend.ts";
import { columnType } from "./column-type.ts";
import { inList } from "./lists.ts";

export const postgresDatabase: Database = defineDatabase({
  name: "postgres",
  urlPrefixes: ["postgres://", "postgresql://"],
  urlExample: "postgres://USER:PASSWORD@HOST:PORT/DATABASE",
  dialect: {
    nestsComments: true,
    quoteStart: /e?'|"|\$(?:[\p{L}_][\p{L}\p{N}_]*)?\$/iu,
    quoted: /e'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|(\$(?:[\p{L}_][\p{L}\p{N}_]*)?\$).*?\1/isu,
    statementFault,
    inList,
    columnType,
    hasTimeZones: true,
  },
  load: () => import("./driver.ts"),
});

function statementFault(words: string[]): StatementFault | undefined {
  if (words[0] !== "copy" || !(words.includes("stdin") || words.includes("stdout"))) return undefined;
  return { cause: "COPY has no client to exchange rows with here", fix: "Use a sync node." };
}
