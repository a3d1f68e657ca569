import type { ChangeEvent, ReactNode } from "react";
import type { Field } from "./action.ts";

interface FieldInputProps {
  field: Field;
  value: string;
  set(value: string): void;
}

export function FieldInput({ field, value, set }: FieldInputProps): ReactNode {
  const { name, label, kind, choices = [], placeholder, hint, required } = field;
  if (kind === "check")
    return (
      <label className="choice">
        <input type="checkbox" checked={value !== ""} onChange={({ target }) => set(target.checked ? "on" : "")} />
        {label}
      </label>
    );
  if (kind === "radio")
    return (
      <fieldset className="whole">
        <legend>{label}</legend>
        {choices.map(([choice, words, more]) => (
          <label key={choice} className="choice">
            <input type="radio" name={name} checked={choice === value} onChange={() => set(choice)} />
            <span>
              {words} <small>{more}</small>
            </span>
          </label>
        ))}
      </fieldset>
    );
  const id = `field-${name}`;
  const shared = { id, value, required, onChange: ({ target }: ChangeEvent<{ value: string }>) => set(target.value) };
  return (
    <div className={kind === "lines" ? "field whole" : "field"}>
      <label htmlFor={id}>
        <strong>{label}</strong>
      </label>
      {kind === "select" ? (
        <select {...shared}>
          {choices.map(([choice, words]) => (
            <option key={choice} value={choice}>
              {words}
            </option>
          ))}
        </select>
      ) : kind === "lines" ? (
        <textarea {...shared} rows={3} placeholder={placeholder} spellCheck={false} />
      ) : (
        <input {...shared} type={kind ?? "text"} placeholder={placeholder} autoComplete="off" />
      )}
      {hint && <small>{hint}</small>}
    </div>
  );
}
