// `tidegate/duckdb`. It needs the optional peer `@duckdb/node-api`.
export { duckdb } from "../builtins/databases/duckdb/database.ts";
