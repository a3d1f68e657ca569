import { type ReactNode, useState } from "react";
import { placeInWords } from "../../api/grant-words.ts";
import type { Field } from "../actions/action.ts";
import { FieldInput } from "../actions/field-input.tsx";
import { REASON } from "../actions/fields.ts";
import { useProjects } from "../client/projects.ts";
import { call } from "../client/request.ts";
import type { Grant } from "../client/types.ts";
import { FormDialog } from "../design/form-dialog.tsx";

const ROLES: Record<Grant["role"], string> = {
  viewer: "reads",
  runner: "starts tasks and sees their runs",
  operator: "reads, acts and sends events",
  deployer: "reads and deploys",
  admin: "does everything, in every project",
};
const HOLDERS = { person: "A person", group: "A group" };
const PLACES = {
  project: "A project",
  folder: "A folder",
  plan: "A plan",
  task: "A task",
  everywhere: "Every project",
};

export function GrantDialog({ close }: { close(): void }): ReactNode {
  const [first] = useProjects();
  const [typed, setTyped] = useState({
    to: "person",
    who: "",
    role: "viewer",
    on: "project",
    project: first?.name ?? "",
    part: "",
    reason: "",
  });
  const { to, who, role, project, part } = typed;
  const on = role === "admin" ? "everywhere" : typed.on;
  const isPart = on !== "everywhere" && on !== "project";
  const roles = Object.entries(ROLES).map(([name, words]): [string, string] => [name, `${name}: ${words}`]);
  const fields: (false | (Field & { name: keyof typeof typed }))[] = [
    { name: "to", label: "To", kind: "select", choices: Object.entries(HOLDERS) },
    {
      name: "who",
      label: `Name of the ${to}`,
      required: true,
      hint: to === "person" ? "Usually their email address." : "As the provider sends it.",
    },
    { name: "role", label: "Role", kind: "select", choices: roles },
    role !== "admin" && { name: "on", label: "On", kind: "select", choices: Object.entries(PLACES) },
    on !== "everywhere" && { name: "project", label: "Name of the project", required: true },
    isPart && { name: "part", label: `Name of the ${on}`, required: true },
    { ...REASON, name: "reason" },
  ];
  const body = {
    role: role as Grant["role"],
    reason: typed.reason.trim() || undefined,
    [to]: who.trim(),
    ...(on === "everywhere" ? { everywhere: true } : { project: project.trim() }),
    ...(isPart && { [on]: part.trim() }),
  };
  return (
    <FormDialog title="Grant a role" verb="Grant" submit={() => call("POST /v1/grants", { body })} close={close}>
      <div className="fields">
        {fields.map(
          (field) =>
            field && (
              <FieldInput
                key={field.name}
                field={field}
                value={typed[field.name]}
                set={(text) => setTyped({ ...typed, [field.name]: text })}
              />
            ),
        )}
      </div>
    </FormDialog>
  );
}

export function RevokeDialog({ grant, close }: { grant: Grant; close(): void }): ReactNode {
  const [reason, setReason] = useState("");
  const query = { reason: reason.trim() || undefined };
  const revoke = (): Promise<unknown> => call("DELETE /v1/grants/{id}", { params: { id: grant.id }, query });
  return (
    <FormDialog title="Revoke a grant" verb="Revoke" submit={revoke} close={close}>
      <p>
        {grant.person ?? `The group ${grant.group}`} loses the role {grant.role} on {placeInWords(grant)}. Their other
        grants stay.
      </p>
      <FieldInput field={REASON} value={reason} set={setReason} />
    </FormDialog>
  );
}
