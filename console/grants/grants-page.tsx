import { type ReactNode, useState } from "react";
import { placeInWords } from "../../api/grant-words.ts";
import { useMay } from "../client/me.ts";
import type { Grant } from "../client/types.ts";
import { ProjectFilter } from "../design/filters.tsx";
import { Paged } from "../design/loaded.tsx";
import { Page } from "../design/page.tsx";
import { Table } from "../design/table.tsx";
import { Time } from "../design/time.tsx";
import { useAddress } from "../state/address.ts";
import { GrantDialog, RevokeDialog } from "./grant-dialogs.tsx";

export function GrantsPage(): ReactNode {
  const project = useAddress().get("project");
  const isAdmin = useMay("admin");
  const [isGranting, setGranting] = useState(false);
  const [revoked, revoke] = useState<Grant>();
  return (
    <Page
      title="Grants"
      about="What people may do once they have signed in. A person's own grants and those of their groups add up."
      actions={
        <>
          <ProjectFilter />
          {isAdmin && (
            <button type="button" className="primary" onClick={() => setGranting(true)}>
              Grant a role
            </button>
          )}
        </>
      }
    >
      <div className="panel">
        <Paged route="GET /v1/grants" input={{ query: { project, limit: 50 } }} empty="Nobody has a grant.">
          {(grants) => (
            <Table
              rows={grants}
              keyOf={({ id }) => id}
              wide="On"
              columns={{
                To: ({ person, group }) => person ?? `group:${group}`,
                Role: ({ role }) => <strong>{role}</strong>,
                On: placeInWords,
                By: ({ createdBy }) => createdBy,
                Since: ({ createdAt }) => <Time at={createdAt} />,
                Actions: (grant) => (
                  <button type="button" onClick={() => revoke(grant)}>
                    Revoke
                  </button>
                ),
              }}
            />
          )}
        </Paged>
      </div>
      {isGranting && <GrantDialog close={() => setGranting(false)} />}
      {revoked && <RevokeDialog grant={revoked} close={() => revoke(undefined)} />}
    </Page>
  );
}
