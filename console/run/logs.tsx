import { memo, type ReactNode, useLayoutEffect, useRef, useState } from "react";
import type { LogLine, RunDetail } from "../client/types.ts";
import { SelectFilter } from "../design/filters.tsx";
import { Empty, Loaded } from "../design/loaded.tsx";
import { Panel } from "../design/page.tsx";
import { Time } from "../design/time.tsx";
import { counted } from "../design/words.ts";
import { useAddress } from "../state/address.ts";
import { type Log, type LogFilter, useLog } from "./use-log.ts";

const TONES = { debug: "quiet", info: undefined, warn: "wait", error: "bad" };
const NEAR_END_PX = 24;

export function Logs({ run, item }: { run: RunDetail; item?: { node: string; id: string; index: number } }): ReactNode {
  const { get } = useAddress();
  const [follows, setFollows] = useState(true);
  const query = useLog(run.id, { node: item?.node ?? get("node"), item: item?.id, level: get("level") } as LogFilter);
  return (
    <Panel
      title={item ? `Log of item ${item.index} of ${item.node}` : "Log"}
      badge={query.data && <small>{counted(query.data.count, "line")}</small>}
      tools={
        <>
          {query.data?.ended === false && (
            <label className="choice">
              <input type="checkbox" checked={follows} onChange={({ target }) => setFollows(target.checked)} /> Follow
            </label>
          )}
          {!item && (
            <SelectFilter name="node" label="Node" any="All nodes" choices={run.nodes.map(({ name }) => name)} />
          )}
          <SelectFilter name="level" label="Least level" any="All levels" choices={["info", "warn", "error"]} />
        </>
      }
    >
      <Loaded query={query}>
        {(log) =>
          log.count > 0 ? (
            <Lines log={log} follows={follows} setFollows={setFollows} />
          ) : (
            <Empty>{log.ended ? "No lines." : "No lines yet."}</Empty>
          )
        }
      </Loaded>
    </Panel>
  );
}

function Lines({ log, follows, setFollows }: { log: Log; follows: boolean; setFollows(on: boolean): void }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const top = useRef(0);
  useLayoutEffect(() => {
    if (follows && log.count > 0) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [follows, log.count]);
  const dropped = log.chunks[0]?.offset ?? 0;
  return (
    <div
      ref={box}
      className="log"
      role="log"
      aria-label="Lines"
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        const isAtEnd = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
        if (isAtEnd || scrollTop < top.current) setFollows(isAtEnd);
        top.current = scrollTop;
      }}
    >
      {dropped > 0 && (
        <p className="muted">
          The first {counted(dropped, "line")} are not shown. <code>tidegate logs</code> prints them all.
        </p>
      )}
      {log.chunks.map(({ offset, lines }) => (
        <Chunk key={offset} lines={lines} />
      ))}
    </div>
  );
}

const Chunk = memo(function Chunk({ lines }: { lines: LogLine[] }): ReactNode {
  return (
    <div className="chunk" style={{ containIntrinsicHeight: `auto ${lines.length * 1.55}em` }}>
      {lines.map(({ at, level, node, attempt, message }, index) => (
        <p key={index} data-tone={TONES[level]}>
          <Time at={at} clock />
          <b>{level}</b>
          <i>{attempt > 1 ? `${node} (${attempt})` : node}</i>
          <span>{message}</span>
        </p>
      ))}
    </div>
  );
});
