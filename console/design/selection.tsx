import { type ReactNode, useState } from "react";

export interface Selection {
  keys: string[];
  set(keys: string[], isChosen: boolean): void;
}

/** Lasts from page to page, and empties when `filter` changes: nothing is acted on that the list no longer shows. */
export function useSelection(filter: unknown): Selection {
  const of = JSON.stringify(filter);
  const [held, hold] = useState({ of, keys: [] as string[] });
  if (held.of !== of) hold({ of, keys: [] });
  return {
    keys: held.keys,
    set(keys, isChosen): void {
      const others = held.keys.filter((key) => !keys.includes(key));
      hold({ of, keys: isChosen ? [...others, ...keys] : others });
    },
  };
}

export function SelectAll({ selection, keys }: { selection: Selection; keys: string[] }): ReactNode {
  const chosen = keys.filter((key) => selection.keys.includes(key)).length;
  return (
    <input
      type="checkbox"
      aria-label="Select all on this page"
      checked={chosen === keys.length}
      ref={(box) => void Object.assign(box ?? {}, { indeterminate: chosen > 0 && chosen < keys.length })}
      onChange={({ target }) => selection.set(keys, target.checked)}
    />
  );
}

export function SelectOne({ selection, id, name }: { selection: Selection; id: string; name: string }): ReactNode {
  return (
    <input
      type="checkbox"
      aria-label={`Select ${name}`}
      checked={selection.keys.includes(id)}
      onChange={({ target }) => selection.set([id], target.checked)}
    />
  );
}
