import type { Sql } from "postgres";
import type { Catalog, Event } from "../../rules/catalog/catalog.ts";
import { validForMs } from "../../rules/catalog/settings.ts";
import { partitionsOf } from "../../rules/partitions/select.ts";
import { eventMarks, triggersOwingJudgment } from "../../store/queries/event-marks.ts";
import { eventOverrides } from "../../store/queries/records.ts";

/** Notices occurrences that come or expire, since neither need change a run or the audit log. */
export class EventChanges {
  #marks = new Map<string, string>();
  #unjudged = new Set<string>();

  /** The events that changed since the last call. One is given again once its triggers have judged it. */
  async read(sql: Sql, catalog: Catalog): Promise<Event[]> {
    const events = [...catalog.projects.values()].flatMap((project) =>
      [...project.events.values()].flatMap((event) => partitionsOf(event)),
    );
    if (events.length === 0) return [];
    const overrides = await eventOverrides(sql);
    const now = Date.now();
    const expiries = events.map(({ id, spec, base }) => ({
      id,
      expiredThrough: Math.max(0, now - (validForMs(spec, overrides.get(base.id)) ?? now)),
    }));
    const marks = new Map((await eventMarks(sql, expiries)).map(({ id, mark }) => [id, mark]));
    const isNew = ({ id }: Event): boolean => marks.get(id) !== this.#marks.get(id);

    const recent = events.filter((event) => isNew(event) || this.#unjudged.has(event.id));
    const triggersOf = ({ dependants }: Event): number[] => dependants.map(({ trigger }) => trigger.id);
    const owing = await triggersOwingJudgment(sql, recent.flatMap(triggersOf));
    const unjudged = new Set(
      recent.filter((event) => triggersOf(event).some((id) => owing.has(id))).map(({ id }) => id),
    );
    const changed = recent.filter((event) => isNew(event) || !unjudged.has(event.id));
    this.#marks = marks;
    this.#unjudged = unjudged;
    return [...new Set(changed.map(({ base }) => base))];
  }
}
