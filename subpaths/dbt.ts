// `tidegate/dbt`. It needs the `dbt` command on the worker.
export { type DbtOutput, dbt } from "../builtins/nodes/dbt/declare.ts";
