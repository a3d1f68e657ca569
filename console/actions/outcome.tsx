import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import type { ActionResult } from "../client/types.ts";
import { Status } from "../design/status.tsx";
import { counted, figure } from "../design/words.ts";
import { fullName } from "../state/address.ts";

const MOST_LISTED = 100;

interface PartProps<Item> {
  title: string;
  items: Item[];
  total?: number;
  children(item: Item): ReactNode;
}

function Part<Item>({ title, items, total = items.length, children }: PartProps<Item>): ReactNode {
  if (total === 0) return null;
  const listed = items.slice(0, MOST_LISTED);
  return (
    <div>
      <h3>{title}</h3>
      <ul className="touched">
        {listed.map((item) => (
          <li key={JSON.stringify(item)}>{children(item)}</li>
        ))}
        {total > listed.length && <li className="muted">and {figure(total - listed.length)} more</li>}
      </ul>
    </div>
  );
}

/** What an action will do, or has done. */
export function Outcome({ result }: { result: ActionResult }): ReactNode {
  const { preview, done, touched, backfills, occurrences, refused, waiting } = result;
  const changes = (count: number, noun: string): string =>
    `${counted(count, noun)} ${preview ? "will change" : "changed"}`;
  const isSilent = touched.runCount + touched.taskCount + backfills.length + occurrences.length === 0;
  return (
    <div className="stack">
      {isSilent && <p>{done === 0 ? "Nothing matches." : "No run starts or changes now."}</p>}
      <Part title={changes(touched.taskCount, "task")} items={touched.tasks} total={touched.taskCount}>
        {({ name, before, after }) => (
          <>
            {name}
            <span className="end">
              {(Object.keys(after) as (keyof typeof after)[])
                .filter((setting) => before[setting] !== after[setting])
                .map((setting) => `${setting}: ${before[setting] ?? "none"} → ${after[setting] ?? "none"}`)
                .join(", ")}
            </span>
          </>
        )}
      </Part>
      <Part title={counted(backfills.length, "backfill")} items={backfills}>
        {({ task, from, through, total }) => `${task}: ${counted(total, "period")}, ${from} through ${through}`}
      </Part>
      <Part title={counted(occurrences.length, "occurrence")} items={occurrences}>
        {({ project, event, period, state }) => (
          <>
            {fullName({ project, name: event })} <span className="key">{period}</span>
            <span className="end">
              <Status of={state} />
            </span>
          </>
        )}
      </Part>
      <Part title={changes(touched.runCount, "run")} items={touched.runs} total={touched.runCount}>
        {({ task, period, number, was, status, stale }) => (
          <>
            {task}{" "}
            <span className="key muted">
              {period} #{number}
            </span>
            <span className="row tight end">
              {was ? <Status of={was} /> : <small>new</small>} <ArrowRight className="muted" />{" "}
              <Status of={stale && was === status ? "stale" : status} />
            </span>
          </>
        )}
      </Part>
      <Part title={`${counted(waiting.length, "downstream period")} will go on waiting`} items={waiting}>
        {({ task, period }) => (
          <>
            {task} <span className="key muted">{period}</span>
          </>
        )}
      </Part>
      <Part title={`${figure(refused.length)} left alone`} items={refused}>
        {({ detail, fix }) => (
          <span>
            {detail} <span className="muted">{fix}</span>
          </span>
        )}
      </Part>
    </div>
  );
}
