import { ChevronDown } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { useProjects } from "../client/projects.ts";
import { useAddress } from "../state/address.ts";
import { useSettled } from "../state/settled.ts";
import { Popover } from "./popover.tsx";
import { figure } from "./words.ts";

// Each of these controls one parameter of the address.
interface FilterProps {
  name: string;
  label: string;
}

export type Choice = string | { value: string; count: number };

const MAX_CHOICES = 100;
const FEW_CHOICES = 10;

export function ChoicesFilter({ name, label, choices }: FilterProps & { choices: Choice[] }): ReactNode {
  const { search, set } = useAddress();
  const [typed, setTyped] = useState("");
  const chosen = search.getAll(name);
  const known = choices.map((each) => (typeof each === "string" ? { value: each, count: undefined } : each));
  const gone = chosen.filter((value) => !known.some((each) => each.value === value));
  const all = [...gone.map((value) => ({ value, count: 0 })), ...known];
  const found = all.filter(({ value }) => value.toLowerCase().includes(typed.toLowerCase()));
  const toggle = (value: string): void =>
    set({ [name]: chosen.includes(value) ? chosen.filter((each) => each !== value) : [...chosen, value] });
  if (all.length === 0) return null;
  const summary =
    chosen.length > 0 ? `${label}: ${chosen[0]}${chosen.length > 1 ? ` +${chosen.length - 1}` : ""}` : label;
  return (
    <Popover
      className={chosen.length > 0 ? "on" : undefined}
      label={
        <>
          {summary} <ChevronDown />
        </>
      }
    >
      {all.length > FEW_CHOICES && (
        <input
          type="search"
          aria-label={`Find in ${label}`}
          placeholder="Find…"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      )}
      {found.slice(0, MAX_CHOICES).map(({ value, count }) => (
        <label key={value} className="option">
          <input type="checkbox" checked={chosen.includes(value)} onChange={() => toggle(value)} />
          {value}
          {count !== undefined && <small className="end">{figure(count)}</small>}
        </label>
      ))}
      {found.length > MAX_CHOICES && <p className="option muted">Type to find the others.</p>}
    </Popover>
  );
}

export function FlagFilter({ name, label }: FilterProps): ReactNode {
  const { get, set } = useAddress();
  const isOn = get(name) === "true";
  return (
    <button
      type="button"
      className={isOn ? "on" : undefined}
      aria-pressed={isOn}
      onClick={() => set({ [name]: isOn ? null : true })}
    >
      {label}
    </button>
  );
}

export function TextFilter({ name, label, className }: FilterProps & { className?: string }): ReactNode {
  const { get, set } = useAddress();
  const kept = get(name) ?? "";
  const [typed, setTyped] = useState(kept);
  const settled = useSettled(typed);
  const keep = useEffectEvent((text: string) => text.trim() !== kept && set({ [name]: text.trim() }));
  const adopt = useEffectEvent((text: string) => text !== settled.trim() && setTyped(text));
  useEffect(() => void keep(settled), [settled]);
  useEffect(() => void adopt(kept), [kept]);
  return (
    <input
      type="search"
      className={className}
      aria-label={label}
      placeholder={label}
      value={typed}
      onChange={({ target }) => setTyped(target.value)}
    />
  );
}

/** `any` stands for no choice. */
export function SelectFilter({
  name,
  label,
  any,
  choices,
}: FilterProps & { any: string; choices: string[] }): ReactNode {
  const { get, set } = useAddress();
  return (
    <select aria-label={label} value={get(name) ?? ""} onChange={({ target }) => set({ [name]: target.value })}>
      <option value="">{any}</option>
      {choices.map((choice) => (
        <option key={choice}>{choice}</option>
      ))}
    </select>
  );
}

export function ProjectFilter(): ReactNode {
  const names = useProjects().map(({ name }) => name);
  return names.length > 1 && <SelectFilter name="project" label="Project" any="All projects" choices={names} />;
}

/** Sets the address's period on Enter or on leaving the field, as half a key is no period. */
export function PeriodInput({ value }: { value: string }): ReactNode {
  const { set } = useAddress();
  const keep = ({ currentTarget }: { currentTarget: HTMLInputElement }): void => {
    if (currentTarget.value.trim() !== value) set({ period: currentTarget.value.trim() });
  };
  return (
    <label className="row tight">
      <small>Period</small>
      <input
        className="short"
        placeholder="The current one"
        defaultValue={value}
        onBlur={keep}
        onKeyDown={(event) => event.key === "Enter" && keep(event)}
      />
    </label>
  );
}
