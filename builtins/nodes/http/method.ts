import type { HttpSettings } from "./declare.ts";

export function methodOf({ method, json, form }: HttpSettings): string {
  return method ?? (json === undefined && !form ? "GET" : "POST");
}
