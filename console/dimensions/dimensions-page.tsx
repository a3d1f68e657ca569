import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { spansInWords } from "../../rules/partitions/spans.ts";
import { useMe } from "../client/me.ts";
import type { Dimension, Member } from "../client/types.ts";
import { ProjectFilter, TextFilter } from "../design/filters.tsx";
import { NameLink } from "../design/links.tsx";
import { Paged } from "../design/loaded.tsx";
import { Facts, Page, Panel } from "../design/page.tsx";
import { Table } from "../design/table.tsx";
import { figure } from "../design/words.ts";
import { fullName, useAddress, withQuery } from "../state/address.ts";
import { MemberDialog } from "./member-dialog.tsx";

const SOURCES = { values: "its declared values", list: "its list", api: "the API" };

export function DimensionsPage(): ReactNode {
  const project = useAddress().get("project");
  return (
    <Page
      title="Dimensions"
      about="A task with per has a run for each member, in each period in which that counts."
      actions={
        <>
          <TextFilter name="q" label="Find a member" className="search" />
          <ProjectFilter />
        </>
      }
    >
      <Paged route="GET /v1/dimensions" input={{ query: { project, limit: 20 } }} empty="No dimension is declared.">
        {(dimensions) => dimensions.map((each) => <DimensionPanel key={fullName(each)} dimension={each} />)}
      </Paged>
    </Page>
  );
}

function DimensionPanel({ dimension }: { dimension: Dimension }): ReactNode {
  const { project, name, description, source, members, tasks } = dimension;
  const q = useAddress().get("q");
  const mayChange = useMe().rights.includes("operate");
  // `null` is a new member.
  const [edited, edit] = useState<Member | null>();
  return (
    <Panel
      title={name}
      badge={<span className="tag">{figure(members)} today</span>}
      tools={
        mayChange &&
        source !== "values" && (
          <button type="button" onClick={() => edit(null)}>
            Add a member
          </button>
        )
      }
    >
      <div className="padded">
        <Facts
          across
          of={{
            ...{ Project: project, About: description, "Members come from": SOURCES[source] },
            Tasks: tasks.length > 0 && (
              <span className="row">
                {tasks.map((task) => (
                  <NameLink key={task} project={project} name={task} />
                ))}
              </span>
            ),
          }}
        />
      </div>
      <Paged
        route="GET /v1/dimensions/{name}/members"
        input={{ params: { name: fullName(dimension) }, query: { q, limit: 20 } }}
        empty={q ? "No member holds that text." : "It has no members."}
      >
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ value }) => value}
            wide="Counts"
            columns={{
              Member: ({ value }) =>
                tasks.length > 0 ? (
                  <Link href={withQuery("/runs", { project, partition: { [name]: value } })}>{value}</Link>
                ) : (
                  value
                ),
              Counts: ({ spans, counts }) => (
                <span className={counts ? undefined : "muted"}>{spansInWords(spans)}</span>
              ),
              Actions:
                mayChange &&
                ((member) => (
                  <button type="button" aria-label={`Change the dates of ${member.value}`} onClick={() => edit(member)}>
                    Change dates
                  </button>
                )),
            }}
          />
        )}
      </Paged>
      {edited !== undefined && <MemberDialog dimension={dimension} member={edited} close={() => edit(undefined)} />}
    </Panel>
  );
}
