import { useSyncExternalStore } from "react";

/** A value that lives outside React, and that components can follow. */
export interface Cell<Value> {
  get(): Value;
  set(value: Value): void;
  use(): Value;
  subscribe(listener: () => void): () => void;
}

export function cell<Value>(initial: Value): Cell<Value> {
  let current = initial;
  const listeners = new Set<() => void>();
  const get = (): Value => current;
  const subscribe = (listener: () => void): (() => void) => {
    listeners.add(listener);
    return () => listeners.delete(listener);
  };
  return {
    get,
    subscribe,
    set(value): void {
      current = value;
      for (const listener of listeners) listener();
    },
    use: function useCell(): Value {
      return useSyncExternalStore(subscribe, get);
    },
  };
}

/** A cell that outlasts a reload. In `localStorage`, all tabs share it. */
export function storedCell<Value>(name: string, initial: Value, storage: Storage = localStorage): Cell<Value> {
  const key = `tidegate.${name}`;
  const read = (): Value => JSON.parse(storage.getItem(key) ?? "null") ?? initial;
  const inner = cell(read());
  addEventListener("storage", (event) => event.key === key && inner.set(read()));
  return {
    ...inner,
    set(value): void {
      storage.setItem(key, JSON.stringify(value));
      inner.set(value);
    },
  };
}
