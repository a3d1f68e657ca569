import type { Event } from "../../rules/catalog/catalog.ts";
import { validForMs } from "../../rules/catalog/settings.ts";
import { occurrenceId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import { type GivenPartition, partitionsOf } from "../../rules/partitions/select.ts";
import { shownJson } from "../../rules/redaction.ts";
import { readKey } from "../../rules/time/period.ts";
import { findOccurrences } from "../../store/queries/records.ts";
import { runsReleasedBy } from "../../store/queries/runs.ts";
import { consumersOf } from "../access/caller.ts";
import { findEvent, type Scope, visibleEvents } from "../access/scope.ts";
import { inspect } from "../runtime/transact.ts";
import { byName, mapPage, pageFrom, readCursor, sortedPage } from "./paging.ts";
import type { Page, Paging } from "./shapes/common.ts";
import type { EventView, OccurrenceDetail } from "./shapes/declarations.ts";
import { occurrenceNow, occurrenceView, referenceTo, runViews } from "./views.ts";

const CONSUMERS_SHOWN = 100;

export function listEvents(scope: Scope, paging: Paging): Promise<Page<EventView>> {
  const page = sortedPage(visibleEvents(scope), paging, byName);
  return inspect(scope.services, (ledger) => mapPage(page, (event) => eventView(scope, ledger, event)));
}

export function eventDetail(scope: Scope, name: string): Promise<EventView> {
  const event = findEvent(scope, name, "read");
  return inspect(scope.services, (ledger) => eventView(scope, ledger, event));
}

export async function listOccurrences(
  scope: Scope,
  name: string,
  {
    limit,
    cursor,
    period,
    partition,
  }: Paging & { period?: string | undefined; partition?: GivenPartition | undefined },
): Promise<Page<OccurrenceDetail>> {
  const { sql } = scope.services.store;
  const event = findEvent(scope, name, "read");
  const { cycle, timeZone } = event.spec;
  const where = {
    events: [...new Set([...(partition ? [] : [event]), ...partitionsOf(event, partition)])].map(({ id }) => id),
    period: period && readKey(period, cycle ?? "minute", timeZone),
    before: readCursor<[number, string, number, string]>(cursor, [0, "", 0, ""]),
  };
  const [rows, override] = await Promise.all([
    findOccurrences(sql, where, limit + 1),
    inspect(scope.services, (ledger) => ledger.eventOverrides.by.event.find(event.id)),
  ]);
  const page = pageFrom(rows, limit, (each) => [each.periodStart, each.period, each.number, each.event]);
  const consumers = new Map(page.items.map((each) => [occurrenceId(each), [] as OccurrenceDetail["consumers"]]));
  for (const run of await runsReleasedBy(sql, [...consumers.keys()], CONSUMERS_SHOWN))
    consumers.get(run.input)?.push(...runViews(scope, [run]));
  return mapPage(page, (each) => ({
    ...occurrenceView(each, validForMs(event.spec, override), cycle !== null && each.renewed),
    payload: shownJson(each.payload ?? null, each.secrets),
    consumers: consumers.get(occurrenceId(each)) ?? [],
  }));
}

function eventView(scope: Scope, ledger: Ledger, event: Event): EventView {
  const { description, cycle, timeZone, payload, per } = event.spec;
  const override = ledger.eventOverrides.by.event.find(event.id);
  const [last] = partitionsOf(event)
    .flatMap((own) => {
      const occurrence = ledger.occurrences.by.received.find(own.id);
      return occurrence ? { own, occurrence } : [];
    })
    .sort((a, b) => b.occurrence.receivedAt - a.occurrence.receivedAt);
  const overridden: EventView["overridden"] = [];
  if (override?.validity) overridden.push("validFor");
  if (typeof override?.description === "string") overridden.push("description");
  return {
    ...referenceTo(event),
    ...{ description: override?.description ?? description, cycle, timeZone, payload, overridden },
    ...(per && { per }),
    validForMs: validForMs(event.spec, override),
    consumers: consumersOf(event).filter(scope.caller.may).map(referenceTo),
    lastOccurrence: last ? occurrenceNow(ledger, last.own, last.occurrence) : null,
  };
}
