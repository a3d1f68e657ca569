import { keepPreviousData, QueryCache, QueryClient, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { AnswerOf, RouteKey } from "../../api/contract.ts";
import { ApiError, call, type Input } from "./request.ts";
import { token } from "./token.ts";

/** Time alone makes a run late or an occurrence expire, and no change is announced for that. */
const REFRESH_MS = 30_000;

/** The first part of the key of every query that follows the server's changes. */
export const LIVE = "live";

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error, { queryKey }) {
      if (isRefusedToken(error) && !queryKey.includes("GET /v1/me"))
        void queryClient.invalidateQueries({ queryKey: [LIVE, "GET /v1/me"] });
    },
  }),
  defaultOptions: {
    queries: {
      // The server may well be on this machine, whatever the browser thinks of its network.
      networkMode: "always",
      retry: (failures, error) => failures < 1 && error instanceof ApiError && (!error.status || error.status >= 500),
    },
    mutations: { networkMode: "always" },
  },
});

token.subscribe(() => queryClient.clear());

export function isRefusedToken(error: Error | null): boolean {
  return error instanceof ApiError && error.status === 401;
}

interface Options {
  enabled?: boolean;
  /** Goes on showing the last answer while a new input loads. */
  keep?: boolean;
  everyMs?: number | undefined;
}

export function useApi<Key extends RouteKey>(
  key: Key,
  input: Input<Key> = {},
  { enabled = true, keep = false, everyMs = REFRESH_MS }: Options = {},
): UseQueryResult<AnswerOf<Key>> {
  return useQuery<AnswerOf<Key>>({
    queryKey: [LIVE, key, input],
    queryFn: ({ signal }) => call(key, input, signal),
    enabled,
    refetchInterval: everyMs,
    ...(keep && { placeholderData: keepPreviousData }),
  });
}
