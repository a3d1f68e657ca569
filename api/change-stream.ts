import type { Fault } from "../definitions/options/faults.ts";
import type { Scope } from "../operations/access/scope.ts";
import type { ChangeFeed } from "../operations/queries/changes.ts";
import { referenceTo, runViews } from "../operations/queries/views.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Changes } from "./contract.ts";
import { API_HEADERS } from "./problems.ts";

const MAX_LISTENERS = 1000;
const SECONDS_BETWEEN_COMMENTS = 15;
/** A listener that is this many messages behind is dropped, and reads everything afresh when it comes back. */
const MAX_UNREAD = 100;

export interface Listening {
  scope: Scope;
  faults(): Fault[];
  /** False once the token or session has ended, its grants have changed, or the server is closing. */
  mayGoOn(): Promise<boolean>;
}

/** Gives a function that answers with server-sent events. */
export function changeStreams(feed: ChangeFeed): (listening: Listening) => Promise<Response> {
  let listeners = 0;
  return async ({ scope, faults, mayGoOn }) => {
    if (listeners >= MAX_LISTENERS)
      throw new Refusal("busy", `${MAX_LISTENERS} clients are listening already.`, { fix: "Try again shortly." });
    await feed.start();
    let cancelled = false;

    async function follow(stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
      const write = (text: string): void => stream.enqueue(Buffer.from(`${text}\n\n`));
      const send = <Name extends keyof Changes>(name: Name, data: Changes[Name]): void =>
        write(`event: ${name}\ndata: ${JSON.stringify(data)}`);
      send("ready", {});
      let toldFaults = "[]";
      for (let second = 1; !cancelled && (stream.desiredSize ?? 0) > 0; second++) {
        const [changed, isAllowed] = await Promise.all([feed.next(), mayGoOn()]);
        if (cancelled || !isAllowed) return;
        const own = changed.runs.filter(({ project }) => (scope.project ?? project) === project);
        const caller = scope.caller.at(changed.catalog);
        const items = runViews({ ...scope, catalog: changed.catalog, caller }, own);
        const events = changed.events.filter(
          (event) => (scope.project ?? event.project) === event.project && caller.seesEvent(event),
        );
        if (changed.deploy) send("deploy", {});
        if (changed.audit) send("audit", {});
        if (events.length > 0) send("events", { items: events.map(referenceTo) });
        if (items.length > 0 || changed.moreRuns) send("runs", { items, more: changed.moreRuns });
        if (toldFaults !== JSON.stringify(faults())) send("faults", { items: faults() });
        toldFaults = JSON.stringify(faults());
        // Proxies close a connection that stays silent.
        if (second % SECONDS_BETWEEN_COMMENTS === 0) write(":");
      }
    }

    const body = new ReadableStream<Uint8Array>(
      {
        start(stream): void {
          listeners++;
          // After an outage too the stream just ends: connecting again is what gets the 503.
          const end = (): void => {
            listeners--;
            if (!cancelled) stream.close();
          };
          follow(stream).then(end, end);
        },
        cancel(): void {
          cancelled = true;
        },
      },
      { highWaterMark: MAX_UNREAD },
    );
    return new Response(body, {
      headers: { ...API_HEADERS, "content-type": "text/event-stream", "x-accel-buffering": "no" },
    });
  };
}
