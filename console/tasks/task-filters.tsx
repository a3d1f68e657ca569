import { ChevronDown } from "lucide-react";
import type { ReactNode } from "react";
import { FREQUENCIES, MODES, PRIORITIES } from "../client/choices.ts";
import type { Facets } from "../client/types.ts";
import { ChoicesFilter, FlagFilter } from "../design/filters.tsx";
import { Popover } from "../design/popover.tsx";
import { useAddress } from "../state/address.ts";

export function TaskFilters({ facets }: { facets: Facets | undefined }): ReactNode {
  return (
    <>
      <FlagFilter name="mine" label="Mine" />
      <ChoicesFilter name="owner" label="Owner" choices={facets?.owners ?? []} />
      <ChoicesFilter name="plan" label="Plan" choices={facets?.plans ?? []} />
      <ChoicesFilter name="tag" label="Tag" choices={facets?.tags ?? []} />
      <ChoicesFilter name="mode" label="Mode" choices={MODES} />
      <ChoicesFilter name="priority" label="Priority" choices={PRIORITIES} />
      <ChoicesFilter name="frequency" label="Frequency" choices={FREQUENCIES} />
      <ChoicesFilter name="kind" label="Node kind" choices={facets?.kinds ?? []} />
      <ChoicesFilter name="resourceGroup" label="Resource group" choices={facets?.resourceGroups ?? []} />
      <DatesFilter name="updated" label="Updated" />
    </>
  );
}

/** Controls `NAMEFrom` and `NAMETo`, by whole days. */
export function DatesFilter({ name, label }: { name: string; label: string }): ReactNode {
  const { get, set } = useAddress();
  const ends = [
    { parameter: `${name}From`, words: "From (UTC)", time: "00:00:00" },
    { parameter: `${name}To`, words: "Through (UTC)", time: "23:59:59.999" },
  ];
  const dates = ends.map(({ parameter }) => get(parameter)?.slice(0, 10));
  const isOn = dates.some(Boolean);
  return (
    <Popover
      className={isOn ? "on" : undefined}
      label={
        <>
          {isOn ? `${label}: ${dates.join(" – ")}` : label} <ChevronDown />
        </>
      }
    >
      <div className="stack padded">
        {ends.map(({ parameter, words, time }, index) => (
          <label key={parameter} className="field">
            <span>{words}</span>
            <input
              type="date"
              max="9999-12-31"
              defaultValue={dates[index]}
              onChange={({ target: { value } }) => set({ [parameter]: value && `${value}T${time}Z` })}
            />
          </label>
        ))}
      </div>
    </Popover>
  );
}
