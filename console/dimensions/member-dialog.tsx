import { type ReactNode, useState } from "react";
import type { Field } from "../actions/action.ts";
import { FieldInput } from "../actions/field-input.tsx";
import { REASON } from "../actions/fields.ts";
import { call } from "../client/request.ts";
import type { Dimension, Member } from "../client/types.ts";
import { FormDialog } from "../design/form-dialog.tsx";
import { fullName } from "../state/address.ts";

interface MemberDialogProps {
  dimension: Dimension;
  /** `null` adds one. */
  member: Member | null;
  close(): void;
}

export function MemberDialog({ dimension, member, close }: MemberDialogProps): ReactNode {
  const last = member?.spans.at(-1);
  const [typed, setTyped] = useState({
    value: member?.value ?? "",
    from: last?.from ?? "",
    through: last?.through ?? "",
    reason: "",
  });
  const save = (): Promise<unknown> => {
    const [value, from, through] = [typed.value.trim(), typed.from.trim(), typed.through.trim()];
    const body = {
      value,
      from: from || (last ? null : undefined),
      through: through || undefined,
      reason: typed.reason.trim() || undefined,
    };
    return call("POST /v1/dimensions/{name}/members", { params: { name: fullName(dimension) }, body });
  };
  const fields: (Field & { name: keyof typeof typed })[] = [
    { name: "from", label: "First date", placeholder: last ? "From the start" : "Today", hint: "yyyy-MM-dd" },
    { name: "through", label: "Last date", placeholder: "None", hint: "Give one to retire it." },
    { ...REASON, name: "reason" },
  ];
  if (!member) fields.unshift({ name: "value", label: "Member", required: true });
  return (
    <FormDialog
      title={member ? `${dimension.name}: ${member.value}` : `Add to ${dimension.name}`}
      verb="Save"
      submit={save}
      close={close}
    >
      <p className="muted">
        Periods of the last two days in which it newly counts run now. Those in which it no longer counts are skipped if
        they have not started. What gathered a changed period becomes stale.
      </p>
      <div className="fields">
        {fields.map((field) => (
          <FieldInput
            key={field.name}
            field={field}
            value={typed[field.name]}
            set={(text) => setTyped({ ...typed, [field.name]: text })}
          />
        ))}
      </div>
    </FormDialog>
  );
}
