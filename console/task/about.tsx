import type { ReactNode } from "react";
import { clockTime } from "../../rules/time/days.ts";
import { durationInWords } from "../../rules/time/words.ts";
import type { TaskDetail } from "../client/types.ts";
import { Facts, Panel } from "../design/page.tsx";
import { Table } from "../design/table.tsx";
import { Time } from "../design/time.tsx";
import { Conditions } from "../plans/conditions.tsx";
import { Setting } from "../tasks/columns.tsx";

const FIRINGS_SHOWN = 5;

interface Property {
  type?: string | string[];
  default?: unknown;
  description?: string;
}

export function About({ task }: { task: TaskDetail }): ReactNode {
  const { triggers, nextFirings, deadline, timeoutMs } = task;
  const parameters = Object.entries((task.params?.properties ?? {}) as Record<string, Property>);
  return (
    <div className="stack">
      <Panel title="When it starts">
        <div className="stack padded">
          {triggers.length === 0 && <p className="muted">Only by hand, or when another task invokes it.</p>}
          {triggers.map((trigger) => (
            <Conditions key={trigger.name} project={task.project} trigger={trigger} />
          ))}
        </div>
      </Panel>
      {nextFirings.length > 0 && (
        <Panel title="Next firings">
          <Table
            rows={nextFirings.slice(0, FIRINGS_SHOWN)}
            keyOf={({ period }) => period}
            columns={{
              Period: ({ period }) => <span className="key">{period}</span>,
              At: ({ at }) => <Time at={at} />,
            }}
          />
        </Panel>
      )}
      {parameters.length > 0 && (
        <Panel title="Parameters">
          <div className="padded">
            <Facts
              of={Object.fromEntries(
                parameters.map(([name, property]) => [
                  name,
                  <>
                    {"default" in property ? <code>{JSON.stringify(property.default)}</code> : "no default"}{" "}
                    <small>{[property.type, property.description].flat().filter(Boolean).join(" · ")}</small>
                  </>,
                ]),
              )}
            />
          </div>
        </Panel>
      )}
      <Panel title="Settings">
        <div className="padded">
          <Facts
            of={{
              Owner: <Setting task={task} name="owner" />,
              Mode: <Setting task={task} name="mode" />,
              Priority: <Setting task={task} name="priority" />,
              "Resource group": task.resourceGroup && <Setting task={task} name="resourceGroup" />,
              Per: task.per?.join(", "),
              Pool: task.pool,
              Overlap: task.overlap,
              Order: task.afterPrevious && "after its previous period",
              Timeout: timeoutMs !== null && durationInWords(timeoutMs),
              Deadline:
                deadline &&
                [
                  deadline.afterMs > 0 && `${durationInWords(deadline.afterMs)} after it is due`,
                  deadline.at !== null && `at ${clockTime(deadline.at)} ${task.timeZone}`,
                ]
                  .filter(Boolean)
                  .join(", then "),
              ...task.otherOptions,
              "Paused partitions": task.pausedPartitions > 0 ? String(task.pausedPartitions) : "",
              "Paused periods": task.heldPeriods.join(", "),
              File: task.file,
              Updated: <Time at={task.updatedAt} />,
            }}
          />
        </div>
      </Panel>
    </div>
  );
}
