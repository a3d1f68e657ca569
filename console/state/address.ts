import { navigate, useSearch } from "wouter/use-browser-location";
import type { Partition, Reference } from "../client/types.ts";

type Value = string | number | boolean | string[] | Partition | null | undefined;
export type Values = Record<string, Value>;

/** A list is a repeated parameter, and so is a partition, as `tenant=a`. An empty value is left out. */
export function withQuery(path: string, values: Values = {}, base = ""): string {
  const search = new URLSearchParams(base);
  for (const [name, value] of Object.entries(values)) {
    search.delete(name);
    const isPartition = typeof value === "object" && value !== null && !Array.isArray(value);
    const texts = isPartition ? Object.entries(value).map((pair) => pair.join("=")) : [value ?? ""].flat();
    for (const each of texts) if (each !== "") search.append(name, String(each));
  }

  return search.size > 0 ? `${path}?${search}` : path;
}

export interface Address {
  search: URLSearchParams;
  get(name: string): string | undefined;
  /** Replaces the entry in the history, so that Back leaves the page instead of undoing each filter. */
  set(values: Values): void;
}

export function useAddress(): Address {
  // The router's own hook decodes twice, which would change a value with a % in it.
  const search = new URLSearchParams(useSearch());
  return {
    search,
    get: (name) => search.get(name) || undefined,
    set: (values) => navigate(withQuery(location.pathname, values, location.search), { replace: true }),
  };
}

/** The address's members. Text that names no dimension is passed on, for the API to refuse. */
export function usePartition(): Partition | undefined {
  const texts = useAddress().search.getAll("partition");
  const pairs = texts.map((text) => /^([^=]*)=?(.*)$/s.exec(text)?.slice(1) ?? []);
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

export function pathOf(kind: "tasks" | "events" | "plans", { project, name }: Reference, values?: Values): string {
  return withQuery(`/${kind}/${encodeURIComponent(project)}/${encodeURIComponent(name)}`, values);
}

export function runPath(id: string): string {
  return `/runs/${encodeURIComponent(id)}`;
}

export function fullName({ project, name }: Reference): string {
  return `${project}/${name}`;
}
