import { Option } from "commander";
import type { Json, JsonObject } from "../../rules/manifest.ts";
import type { Api } from "./api.ts";
import { assignments } from "./values.ts";

export interface ParamOptions {
  param?: Record<string, string>;
}

export function paramOption(): Option {
  return new Option("--param <name=value>", "a parameter, as JSON or text; repeatable").argParser(assignments);
}

/** A value is JSON if it reads as JSON, unless the schema wants text: `day=20270301` may be either. */
export function readParams({ param }: ParamOptions, schema: JsonObject | null | undefined): JsonObject | undefined {
  const properties = schema?.properties as Record<string, { type?: Json }> | undefined;
  const read = ([name, text]: [string, string]): [string, Json] => {
    try {
      return [name, properties?.[name]?.type === "string" ? text : JSON.parse(text)];
    } catch {
      return [name, text];
    }
  };
  return param && Object.fromEntries(Object.entries(param).map(read));
}

/** Reads them by the schema of the first task named, if any is. */
export async function paramsFor(
  api: Api,
  options: ParamOptions,
  [task]: string[] = [],
): Promise<JsonObject | undefined> {
  const detail = options.param && task ? await api.call("GET /v1/tasks/{name}", { of: task }) : undefined;
  return readParams(options, detail?.params);
}
