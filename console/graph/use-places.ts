import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Places, Shape } from "./layout.ts";

/** Lays out in a worker, so that a large graph does not freeze the page. A change of status moves nothing. */
export function usePlaces(shape: Shape): UseQueryResult<Places> {
  return useQuery({
    queryKey: ["layout", shape],
    staleTime: Number.POSITIVE_INFINITY,
    placeholderData: keepPreviousData,
    queryFn({ signal }) {
      const worker = new Worker(new URL("./layout-worker.ts", import.meta.url), { type: "module" });
      signal.addEventListener("abort", () => worker.terminate());
      return new Promise<Places>((resolve, reject) => {
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = () =>
          reject(new Error("The graph could not be laid out. Show less of it, or reload the page."));
        worker.postMessage(shape);
      }).finally(() => worker.terminate());
    },
  });
}
