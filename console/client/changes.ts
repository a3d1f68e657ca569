import { EventSourceParserStream } from "eventsource-parser/stream";
import { useEffect, useState } from "react";
import { LIVE, queryClient } from "./queries.ts";
import { send } from "./request.ts";

const RECONNECT_MS = 2000;
/** What the end of a run cannot change. */
const DECLARED = /\/(me|projects|task-facets|schedules|calendars|versions|diff)$/;

type RefreshScope = "runs" | "all";
let pending: RefreshScope | undefined;
let isRefreshing = false;

/** Reads again what is on screen. Changes that come meanwhile share one more round, so a slow query never piles up. */
export async function refresh(scope: RefreshScope): Promise<void> {
  pending = pending === "all" ? "all" : scope;
  if (isRefreshing) return;
  isRefreshing = true;
  while (pending) {
    const current: RefreshScope = pending;
    // An answer that is already on its way may be from before the change.
    pending = queryClient.isFetching({ queryKey: [LIVE], type: "active" }) > 0 ? current : undefined;
    await queryClient.invalidateQueries(
      { queryKey: [LIVE], predicate: ({ queryKey }) => current === "all" || !DECLARED.test(String(queryKey[1])) },
      { cancelRefetch: false },
    );
    if (pending) await pause(RECONNECT_MS / 4);
  }
  isRefreshing = false;
}

function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

async function follow(signal: AbortSignal, setConnected: (connected: boolean) => void): Promise<void> {
  while (!signal.aborted) {
    try {
      // EventSource cannot send the token.
      const { body } = await send("GET /v1/changes", {}, signal);
      await body
        ?.pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream())
        .pipeTo(
          new WritableStream({
            write({ event }): void {
              setConnected(true);
              void refresh(event === "runs" ? "runs" : "all");
            },
          }),
        );
    } catch {
      if (signal.aborted) return;
      setConnected(false);
      void queryClient.invalidateQueries({ queryKey: [LIVE, "GET /v1/me"] });
    }
    await pause(RECONNECT_MS);
  }
}

/** Keeps every page current, and tells whether the server can be reached. */
export function useChanges(): boolean {
  const [connected, setConnected] = useState(true);
  useEffect(() => {
    let following = new AbortController();
    // A browser has six connections to a server for all its tabs, so hidden ones give theirs up.
    const restart = (): void => {
      following.abort();
      following = new AbortController();
      if (!document.hidden) void follow(following.signal, setConnected);
    };
    restart();
    document.addEventListener("visibilitychange", restart);
    return () => {
      document.removeEventListener("visibilitychange", restart);
      following.abort();
    };
  }, []);
  return connected;
}
