import "./schedules.css";
import { ChevronLeft, ChevronRight, Info } from "lucide-react";
import type { ReactNode } from "react";
import { DAY, dateOfDay, dayOfDate, firstOfMonth, MONTH_NAMES, partsOfDay } from "../../rules/time/days.ts";
import { useProjects } from "../client/projects.ts";
import { useApi } from "../client/queries.ts";
import { ProjectFilter, SelectFilter } from "../design/filters.tsx";
import { Loaded, Paged } from "../design/loaded.tsx";
import { Page, Panel } from "../design/page.tsx";
import { Table } from "../design/table.tsx";
import { Time, wallClock, zone } from "../design/time.tsx";
import { figure } from "../design/words.ts";
import { fullName, useAddress } from "../state/address.ts";
import { Month } from "./month.tsx";

export function SchedulesPage(): ReactNode {
  const { get } = useAddress();
  const project = get("project");
  const isInOwnZone = get("zone") === "own";
  const idle = useProjects().filter(({ schedulesFire }) => !schedulesFire);
  return (
    <Page
      title="Schedules"
      actions={
        <>
          <OwnZoneChoice />
          <ProjectFilter />
        </>
      }
    >
      {idle.length > 0 && (
        <div className="notice" data-tone="wait">
          <Info />
          <div>
            Schedules do not fire in {idle.map(({ name }) => name).join(", ")}. <code>tidegate dev --schedules</code>{" "}
            turns them on.
          </div>
        </div>
      )}
      <Calendar project={project} isInOwnZone={isInOwnZone} />
      <Panel title="All schedules">
        <Paged route="GET /v1/schedules" input={{ query: { project } }} empty="No schedule is declared.">
          {(schedules) => (
            <Table
              rows={schedules}
              keyOf={fullName}
              wide="When"
              columns={{
                Schedule: ({ name }) => <strong title={name}>{name}</strong>,
                Project: (each) => each.project,
                When: ({ words, description }) => (
                  <>
                    {words} <span className="muted">{description}</span>
                  </>
                ),
                Tasks: ({ tasks }) => figure(tasks),
                "Next period": ({ next }) => <span className="key">{next?.period}</span>,
                "Next firing": ({ next, timeZone }) => (
                  <Time at={next?.at ?? null} inZone={isInOwnZone ? timeZone : undefined} />
                ),
              }}
            />
          )}
        </Paged>
      </Panel>
    </Page>
  );
}

function OwnZoneChoice(): ReactNode {
  const { get, set } = useAddress();
  return (
    <label className="row tight">
      <input
        type="checkbox"
        checked={get("zone") === "own"}
        onChange={({ target }) => set({ zone: target.checked ? "own" : null })}
      />
      Each in its own zone
    </label>
  );
}

function Calendar({ project, isInOwnZone }: { project: string | undefined; isInOwnZone: boolean }): ReactNode {
  const { get, set } = useAddress();
  const timeZone = zone.use();
  const asked = /^\d{4}-(0[1-9]|1[0-2])$/.exec(get("month") ?? "")?.[0];
  const first = dayOfDate(`${asked ?? wallClock(Date.now(), timeZone).date.slice(0, 7)}-01`);
  // A day more at each end covers the month in any zone.
  const [from, to] = [first - 1, firstOfMonth(first, 1) + 1].map((day) => new Date(day * DAY).toISOString());
  const filter = { project, name: get("name") };
  const query = useApi("GET /v1/schedules", { query: { ...filter, from, to, firings: 1000 } });
  const names = useApi("GET /v1/schedules", { query: { project, limit: 1000 } }).data?.items.map(({ name }) => name);
  const { year, month } = partsOfDay(first);
  const turn = (by: number): void => set({ month: dateOfDay(firstOfMonth(first, by)).slice(0, 7) });
  return (
    <Panel
      title={`${MONTH_NAMES[month - 1]} ${year}`}
      badge={<small>Times in {isInOwnZone ? "each schedule's own zone" : timeZone}</small>}
      tools={
        <>
          <SelectFilter name="name" label="Schedule" any="All schedules" choices={[...new Set(names)]} />
          <button type="button" className="icon" aria-label="Previous month" onClick={() => turn(-1)}>
            <ChevronLeft />
          </button>
          <button type="button" onClick={() => set({ month: null })}>
            This month
          </button>
          <button type="button" className="icon" aria-label="Next month" onClick={() => turn(1)}>
            <ChevronRight />
          </button>
        </>
      }
    >
      {query.data?.next && (
        <p className="padded muted">
          Only the first {query.data.items.length} schedules are shown. Choose one to see it.
        </p>
      )}
      {query.isPending && <p className="padded muted">Loading {MONTH_NAMES[month - 1]}…</p>}
      <Loaded query={query}>
        {({ items }) => <Month first={first} schedules={items} isInOwnZone={isInOwnZone} />}
      </Loaded>
    </Panel>
  );
}
