import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { QueryOf } from "../../api/contract.ts";
import { call } from "../client/request.ts";
import type { LogLine } from "../client/types.ts";

const MAX_LINES = 10_000;
const WAIT_SECONDS = 10;
const BETWEEN_READS_MS = 300;

export interface Log {
  /** As they came, each with the number of lines before it. */
  chunks: { offset: number; lines: LogLine[] }[];
  count: number;
  tail: string | undefined;
  hasMore: boolean;
  ended: boolean;
}

export type LogFilter = Pick<QueryOf<"GET /v1/runs/{id}/logs">, "node" | "item" | "level">;

/** Reads on from where it got to, until the run ends. It keeps only the latest lines. */
export function useLog(id: string, filter: LogFilter): UseQueryResult<Log> {
  return useQuery<Log>({
    queryKey: ["log", id, filter],
    structuralSharing: false,
    gcTime: 0,
    refetchInterval: ({ state: { data, error } }) =>
      !data?.ended && (error ? WAIT_SECONDS * 1000 : data?.hasMore ? 1 : BETWEEN_READS_MS),
    async queryFn({ client, queryKey, signal }) {
      const known = client.getQueryData<Log>(queryKey);
      const query = { ...filter, cursor: known?.tail, wait: known ? WAIT_SECONDS : 0 };
      const { items, tail, next, ended } = await call("GET /v1/runs/{id}/logs", { params: { id }, query }, signal);
      const offset = known?.count ?? 0;
      const count = offset + items.length;
      const chunks = [...(known?.chunks ?? []), { offset, lines: items }].filter(
        ({ offset, lines }) => lines.length > 0 && offset + lines.length > count - MAX_LINES,
      );
      return { chunks, count, tail, ended, hasMore: next !== null };
    },
  });
}
