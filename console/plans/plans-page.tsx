import type { ReactNode } from "react";
import { Offer } from "../actions/offer.tsx";
import { NameLink } from "../design/links.tsx";
import { Paged } from "../design/loaded.tsx";
import { Page } from "../design/page.tsx";
import { Table } from "../design/table.tsx";
import { figure } from "../design/words.ts";
import { fullName } from "../state/address.ts";
import { planActions } from "./plan-page.tsx";

export function PlansPage(): ReactNode {
  return (
    <Page title="Plans" about="Groups of tasks, and the conditions on which each starts.">
      <div className="panel">
        <Paged route="GET /v1/plans" empty="No plan is declared.">
          {(plans) => (
            <Table
              rows={plans}
              keyOf={fullName}
              wide="Description"
              columns={{
                Plan: ({ project, name }) => <NameLink kind="plans" project={project} name={name} />,
                Description: ({ description }) => description,
                Tasks: ({ tasks }) => figure(tasks),
                Paused: ({ paused }) => figure(paused),
                File: ({ file }) => <code>{file}</code>,
                Actions: (plan) => <Offer actions={planActions(plan)} />,
              }}
            />
          )}
        </Paged>
      </div>
    </Page>
  );
}
