// When each request is made: within the declared rate, as the API's own headers ask, and again after a passing fault.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, type NodeContext, NodeFailure, Refusal } from "../../../../extend.ts";
import { fetchPage, type Page } from "../../http/page.ts";
import type { HttpRequest } from "../../http/request.ts";
import { quotaWaitMs } from "../../http/retry.ts";
import type { ApiSettings } from "./declare.ts";

const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 30_000;

/** By origin, when the next request may start. A process's nodes share it, as they share the API's limit. */
const nextTurns = new Map<string, number>();

export function pacedFetcher(settings: ApiSettings, context: NodeContext): (request: HttpRequest) => Promise<Page> {
  const { rateLimit, attempts, maxWait } = settings;
  const { signal, log } = context;
  const quiet = { signal, log: log.debug };
  let quotaWait = 0;

  async function waitForTurn({ url }: HttpRequest): Promise<void> {
    if (!rateLimit) return;
    const now = performance.now();
    const turn = Math.max(now, nextTurns.get(url.origin) ?? 0);
    nextTurns.set(url.origin, turn + rateLimit.per / rateLimit.requests);
    if (turn > now) await sleep(turn - now, undefined, { signal });
  }

  async function waitAsAsked(afterMs: number, cause: string): Promise<void> {
    if (afterMs > maxWait) {
      throw new NodeFailure(`${cause} The wait of ${Math.ceil(afterMs / 1000)}s is longer than maxWait.`, {
        fix: "Raise maxWait, or give the node a retry, which waits as asked and starts from the first page.",
        retry: { afterMs },
      });
    }
    log.warn(`${cause} Waiting ${Math.ceil(afterMs / 1000)}s.`);
    await sleep(afterMs, undefined, { signal });
  }

  return async (request) => {
    if (quotaWait > 0) await waitAsAsked(quotaWait, `The API's rate limit is used up before ${request.label}.`);
    for (let attempt = 1; ; attempt++) {
      await waitForTurn(request);
      try {
        const page = await fetchPage(settings, request, quiet);
        quotaWait = quotaWaitMs(page.response.headers) ?? 0;
        return page;
      } catch (error) {
        const advice = error instanceof NodeFailure ? error.retry : error instanceof Refusal ? false : undefined;
        if (advice === false || attempt === attempts || signal.aborted) throw error;
        const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** (attempt - 1), MAX_BACKOFF_MS, maxWait);
        await waitAsAsked(advice?.afterMs ?? backoff, messageOf(error).replace(/\.?$/, "."));
      }
    }
  };
}
