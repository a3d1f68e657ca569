import { Component, type ReactNode } from "react";
import { Link, Route, Switch } from "wouter";
import { AuditPage } from "../audit/audit.tsx";
import { BackfillsPage } from "../backfills/backfills.tsx";
import { Empty, Failure } from "../design/loaded.tsx";
import { Page } from "../design/page.tsx";
import { DimensionsPage } from "../dimensions/dimensions-page.tsx";
import { EventPage } from "../events/event-page.tsx";
import { EventsPage } from "../events/events-page.tsx";
import { GrantsPage } from "../grants/grants-page.tsx";
import { PlanPage } from "../plans/plan-page.tsx";
import { PlansPage } from "../plans/plans-page.tsx";
import { RunPage } from "../run/run-page.tsx";
import { RunsPage } from "../runs/runs-page.tsx";
import { SchedulesPage } from "../schedules/schedules-page.tsx";
import { TaskPage } from "../task/task-page.tsx";
import { TasksPage } from "../tasks/tasks-page.tsx";
import { TodayPage } from "../today/today-page.tsx";

/** A class, as only a class can catch what a page throws. Notices and the Temporal UI link to a run's and a task's paths. */
export class Pages extends Component<object, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    if (this.state.error) return <Failure error={this.state.error} retry={() => location.reload()} />;
    return (
      <Switch>
        <Route path="/" component={TodayPage} />
        <Route path="/tasks" component={TasksPage} />
        <Route path="/tasks/:project/:name">{(task) => <TaskPage {...task} />}</Route>
        <Route path="/runs" component={RunsPage} />
        <Route path="/runs/:id">{({ id }) => <RunPage id={id.replaceAll(/%3A/gi, ":")} />}</Route>
        <Route path="/plans" component={PlansPage} />
        <Route path="/plans/:project/:name">{(plan) => <PlanPage {...plan} />}</Route>
        <Route path="/events" component={EventsPage} />
        <Route path="/events/:project/:name">{(event) => <EventPage {...event} />}</Route>
        <Route path="/dimensions" component={DimensionsPage} />
        <Route path="/backfills" component={BackfillsPage} />
        <Route path="/schedules" component={SchedulesPage} />
        <Route path="/audit" component={AuditPage} />
        <Route path="/grants" component={GrantsPage} />
        <Route>
          <Page title="No such page">
            <Empty>
              Nothing is at this address. <Link href="/">Go to Today</Link>.
            </Empty>
          </Page>
        </Route>
      </Switch>
    );
  }
}
