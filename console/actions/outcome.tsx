import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import { backfillChange, coversInWords, eventChange, MORE_RUNS, taskChange } from "../../api/action-words.ts";
import { withPartition } from "../../rules/partitions/partition.ts";
import type { ActionResult } from "../client/types.ts";
import { RunStatus, Status } from "../design/status.tsx";
import { counted, figure } from "../design/words.ts";
import { fullName } from "../state/address.ts";

const MAX_LISTED = 100;

interface PartProps<Item> {
  title: string;
  items: Item[];
  total?: number;
  children(item: Item): ReactNode;
}

function Part<Item>({ title, items, total = items.length, children }: PartProps<Item>): ReactNode {
  if (total === 0) return null;
  const listed = items.slice(0, MAX_LISTED);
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
  const { preview, done, touched, backfills, occurrences, unchanged, refused, waiting, blocked, blockedCount } = result;
  const { backfillCount, occurrenceCount, unchangedCount, refusedCount, moreWaiting } = result;
  const changes = (count: number, noun: string): string =>
    `${counted(count, noun)} ${preview ? "will change" : "changed"}`;
  const isSilent = touched.runCount + touched.taskCount + touched.eventCount + backfillCount === 0;
  return (
    <div className="stack">
      {done === 0 && <p>{unchangedCount > 0 ? "There is nothing to do." : "Nothing matches."}</p>}
      {done > 0 && isSilent && !touched.moreRuns && <p>No run starts or changes now.</p>}
      <Part title={changes(touched.taskCount, "task")} items={touched.tasks} total={touched.taskCount}>
        {(task) => (
          <>
            {withPartition(task.name, task.partition)} <span className="end">{taskChange(task)}</span>
          </>
        )}
      </Part>
      <Part title={changes(touched.eventCount, "event")} items={touched.events} total={touched.eventCount}>
        {(event) => (
          <>
            {event.name} <span className="end">{eventChange(event)}</span>
          </>
        )}
      </Part>
      <Part title={counted(backfillCount, "backfill")} items={backfills} total={backfillCount}>
        {(backfill) => (
          <>
            {`${withPartition(backfill.task, backfill.partition)}: ${counted(backfill.total, "period")}, ${backfill.from} through ${backfill.through}`}{" "}
            <span className="end">{backfillChange(backfill)}</span>
          </>
        )}
      </Part>
      <Part title={counted(result.coveredCount, "period")} items={result.covered} total={result.coveredCount}>
        {({ task, period, covers }) => (
          <>
            {task} <span className="key muted">{period}</span>{" "}
            <span className="end">covers {coversInWords(covers)}</span>
          </>
        )}
      </Part>
      <Part
        title={`${counted(blockedCount, "period")} will not run, since an input failed`}
        items={blocked}
        total={blockedCount}
      >
        {({ task, partition, period, failedRun }) => (
          <>
            {withPartition(task, partition)} <span className="key muted">{period}</span>
            {failedRun && (
              <span className="row tight end">
                {withPartition(failedRun.task, failedRun.partition)}{" "}
                <span className="key muted">{failedRun.period}</span> <Status of={failedRun.status} />
              </span>
            )}
          </>
        )}
      </Part>
      <Part title={counted(occurrenceCount, "occurrence")} items={occurrences} total={occurrenceCount}>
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
        {({ task, partition, period, covers, number, was, becomes, stale, dry, note }) => (
          <>
            {withPartition(task, partition)}{" "}
            <span className="key muted">
              {period} #{number}
            </span>
            {covers && <small>covers {coversInWords(covers)}</small>}
            <span className="row tight end">
              {was ? <Status of={was} /> : <small>new</small>} <ArrowRight className="muted" />{" "}
              <RunStatus run={{ status: becomes, stale, dry }} />
              {note && <small>{note}</small>}
            </span>
          </>
        )}
      </Part>
      {touched.moreRuns && <p>{MORE_RUNS}</p>}
      <Part
        title={`${moreWaiting ? "At least " : ""}${counted(waiting.length, "downstream period")} will go on waiting`}
        items={waiting}
      >
        {({ task, partition, period }) => (
          <>
            {withPartition(task, partition)} <span className="key muted">{period}</span>
          </>
        )}
      </Part>
      <Part title={`${figure(unchangedCount)} unchanged`} items={unchanged} total={unchangedCount}>
        {({ detail }) => detail}
      </Part>
      <Part title={`${figure(refusedCount)} left alone`} items={refused} total={refusedCount}>
        {({ detail, fix }) => (
          <span>
            {detail} <span className="muted">{fix}</span>
          </span>
        )}
      </Part>
    </div>
  );
}
