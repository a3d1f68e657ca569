import type { ReactNode } from "react";
import { durationInWords } from "../../rules/time/words.ts";
import type { Trigger } from "../client/types.ts";
import { NameLink } from "../design/links.tsx";
import { Facts } from "../design/page.tsx";

type Input = Trigger["after"][number];

/** What sets an input apart from "succeeded, for the same period". */
export function inputTerms({ on, window }: Input): string | undefined {
  const reach = window && `${window.unit} ${window.from}${window.to === window.from ? "" : ` to ${window.to}`}`;
  return [on !== "succeeded" && on, reach].filter(Boolean).join(", ") || undefined;
}

export function Conditions({ project, trigger }: { project: string; trigger: Trigger }): ReactNode {
  const { name, plan, on, after, join, ifNotReady, waitAtMostMs, match, reuse } = trigger;
  const waits = waitAtMostMs === null ? "waits" : `waits up to ${durationInWords(waitAtMostMs)}`;
  return (
    <Facts
      of={{
        Group: plan && (
          <>
            {name.slice(plan.length + 1)}, in <NameLink kind="plans" project={project} name={plan} />
          </>
        ),
        On: on.map(({ words }) => words).join("; "),
        [after.length > 1 ? `After ${join} of` : "After"]: after.length > 0 && (
          <ul>
            {after.map((input) => (
              <li key={JSON.stringify(input)}>
                {input.kind !== "group" && input.sources[0] ? (
                  <NameLink {...input.sources[0]} kind={`${input.kind}s`} />
                ) : (
                  input.name
                )}{" "}
                <small>{[input.kind !== "task" && input.kind, inputTerms(input)].filter(Boolean).join(", ")}</small>
              </li>
            ))}
          </ul>
        ),
        "If not ready": on.length > 0 && after.length > 0 && (ifNotReady === "skip" ? "skips the period" : waits),
        Match: match === "latest" && (reuse ? "the latest of each, reused" : "the latest of each, once"),
      }}
    />
  );
}
