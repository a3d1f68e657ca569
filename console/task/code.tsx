import type { ReactNode } from "react";
import { durationInWords } from "../../rules/time/words.ts";
import type { TaskDetail } from "../client/types.ts";
import { Code, Facts, Json, Panel } from "../design/page.tsx";
import { edgeLabel } from "../run/node-graph.tsx";

export function CodeTab({ task }: { task: TaskDetail }): ReactNode {
  return (
    <>
      <p className="muted">
        As deployed from <code>{task.file}</code>. To change it, edit that file and deploy.
      </p>
      {task.nodes.map(({ name, kind, source, after, join, retry, timeoutMs, optional, disabled, resourceGroup }) => (
        <Panel
          key={name}
          title={name}
          badge={
            <span className="tag">
              {[kind, optional && "optional", disabled && "disabled"].filter(Boolean).join(" · ")}
            </span>
          }
        >
          <div className="stack padded">
            <Facts
              across
              of={{
                After: after
                  .map((edge) => `${edge.node}${edgeLabel(edge) ? ` (${edgeLabel(edge)})` : ""}`)
                  .join(join === "any" ? " or " : ", "),
                Attempts: retry.attempts > 1 && `${retry.attempts}, the second after ${durationInWords(retry.delayMs)}`,
                Timeout: timeoutMs !== null && durationInWords(timeoutMs),
                "Resource group": resourceGroup,
              }}
            />
            {source && <Code text={source} />}
          </div>
        </Panel>
      ))}
      {task.params && (
        <Panel title="Schema of the parameters">
          <div className="padded">
            <Json value={task.params} />
          </div>
        </Panel>
      )}
    </>
  );
}
