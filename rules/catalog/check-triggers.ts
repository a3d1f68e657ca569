// Faults that show only once triggers are linked to their inputs' periods.

import type { Expected, Timeline } from "../periods/expected.ts";
import { nearestPeriod } from "../periods/windows.ts";
import { DAY } from "../time/days.ts";
import { coarser } from "../time/period.ts";
import type { Catalog, Source, Trigger } from "./catalog.ts";
import { projectNamed } from "./lookup.ts";

export interface TriggerFault {
  trigger: string;
  message: string;
}

const DEEPEST_NESTING = 200;
const SAMPLED_PERIODS = 400;
/** Long enough for a date to fall on every weekday, and for a leap day. */
const YEARS_SEARCHED = 8;

export function checkTriggers(catalog: Catalog, project: string, now: number): TriggerFault[] {
  const own = projectNamed(catalog, project).triggers;
  const unsure = new Set<Trigger>();
  const shareAPeriod = new Map<Timeline, boolean>();
  const tooEarly = new Map<Source["link"], boolean>();
  const faults: TriggerFault[] = [];

  const faultOf = (trigger: Trigger): string | undefined => {
    const { spec, sources, cadence } = trigger;
    for (const {
      name,
      triggers,
      spec: { per = [] },
    } of trigger.tasks) {
      const lacking = trigger.queue ? sources[0]?.event?.spec.per?.find((each) => !per.includes(each)) : undefined;
      if (lacking || (trigger.queue && sources[0]?.event?.spec.per && sources[0].event.project !== project))
        return `a queue cannot be gathered, since each occurrence starts a run. Give task "${name}" the dimensions of its event.`;
      const other = triggers.find((each) => each.rank < trigger.rank && each.cadence.grain !== cadence.grain);
      if (other) {
        return `task "${name}" gets ${cadence.grain} keys here and ${other.cadence.grain} keys from "${other.name}". Give both triggers the same kind of key.`;
      }
    }
    const schedules = spec.on.flatMap((name) => catalog.projects.get(project)?.schedules.get(name)?.spec ?? []);
    if (schedules.some(({ covers }) => covers)) {
      // Firings that share a key make one run, which could not cover both a week and a month.
      if (schedules.some(({ covers }) => covers !== schedules[0]?.covers) || cadence.grain !== "day")
        return "with covers, its schedules must all cover the same unit, and fire at the same time of day. Give each its own task.";
    }
    if (trigger.queue && (sources.length > 1 || trigger.timetable)) {
      return "an event without a cycle is a queue, and must be a trigger's only input, with no schedule.";
    }
    if (cadence.depth > DEEPEST_NESTING) {
      return `its periods derive from a chain of more than ${DEEPEST_NESTING} different windows and cycles. Give it a schedule with \`on\`.`;
    }
    const grains = sources.map((source) => (source.task ?? source.event).timeline.grain);
    if (spec.cycle && grains.every((grain) => coarser(grain, cadence.grain) !== cadence.grain)) {
      return `cycle "${spec.cycle}" is finer than all of its inputs. Use a coarser cycle, or a schedule with \`on\`.`;
    }
    if (spec.match === "latest") return undefined;
    if (cadence.depth > 0 && !remembered(shareAPeriod, cadence, () => canShare(trigger, now))) {
      return `its inputs (${trigger.inputs.map(({ name }) => name).join(", ")}) never share a period, so it would never fire. Give it a schedule with \`on\`, or use match: "latest".`;
    }
    if (spec.ifNotReady !== "skip" || !trigger.timetable) return undefined;
    const late = sources.filter(
      (source) => source.task?.triggers.length && remembered(tooEarly, source.link, () => isAlwaysLater(source, now)),
    );
    const doomed = trigger.inputs.filter(({ on, sources: members }) =>
      on === "failed" ? members.every((each) => late.includes(each)) : members.some((each) => late.includes(each)),
    );
    if (doomed.length === 0 || (spec.join === "any" && doomed.length < trigger.inputs.length)) return undefined;
    return `it is always judged before ${doomed.map(({ name }) => name).join(" and ")} is due, so it would always be skipped. Schedule it later, wait for an earlier period with over(), or use ifNotReady: "wait".`;
  };

  for (const trigger of new Set([...catalog.triggers.values()].map(({ base }) => base))) {
    // Nothing can be said of periods that come from a project that is not at hand, or from a faulty trigger.
    const blind = trigger.sources.some(
      ({ task, event }) => (task ?? event).absent || task?.triggers.some((each) => unsure.has(each.base)),
    );
    const message = blind || own.get(trigger.name) !== trigger ? undefined : faultOf(trigger);
    if (message) faults.push({ trigger: trigger.name, message });
    if ((blind || message) && !trigger.timetable) unsure.add(trigger);
  }
  return faults;
}

function remembered<Key>(answers: Map<Key, boolean>, key: Key, answer: () => boolean): boolean {
  if (!answers.has(key)) answers.set(key, answer());
  return answers.get(key) as boolean;
}

function canShare({ cadence, sources }: Trigger, now: number): boolean {
  const inputs = [...new Set(sources.flatMap(({ task }) => task?.cadence ?? []))];
  // An input that has ended, or starts in years to come, is not a fault of the trigger.
  const firsts = inputs.map((input) => nearestPeriod(input, now, "from"));
  if (firsts.some((first) => !first) || cadence.endsAt !== null) return true;
  const start = Math.max(now, ...firsts.map((first) => (first as Expected).start));
  const days = { day: YEARS_SEARCHED * 366, hour: 400, minute: 32 }[cadence.grain];
  for (let day = -1; day < days; day++) {
    if (cadence.periods({ start: start + day * DAY, end: start + (day + 1) * DAY }).length > 0) return true;
  }
  return false;
}

function isAlwaysLater({ trigger, link }: Source, now: number): boolean {
  let sampled = 0;
  for (const due of trigger.timetable?.firings(now, now + 2 * 366 * DAY) ?? []) {
    if (!link.needs(due).periods.some(({ at }) => at > due.at)) return false;
    if (++sampled === SAMPLED_PERIODS) break;
  }
  return sampled > 0;
}
