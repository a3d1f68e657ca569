import type { Trigger } from "./catalog.ts";

/**
 * Whether a trigger waits for nothing but one task that only queues start. It then runs once for each occurrence, as
 * that task does. The triggers upstream must have been asked first.
 */
export function followsQueue({ sources, spec, tasks, project }: Trigger): boolean {
  const [source, ...others] = sources;
  if (!source?.task || others.length > 0 || source.input.window !== null) return false;
  if (spec.on.length > 0 || spec.match !== "period" || (spec.cycle ?? "minute") !== "minute") return false;
  const { triggers, spec: followed } = source.task;
  const isShared = (name: string): boolean =>
    source.task.project === project && tasks.every((task) => task.spec.per?.includes(name));
  // A gather waits for all members of a minute.
  if (followed.per?.some((name) => !isShared(name))) return false;
  return triggers.length > 0 && triggers.every(({ queue }) => queue);
}
