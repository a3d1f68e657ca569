import { X } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { cell } from "../state/cell.ts";

const SHOWN_MS = 10_000;

export const toast = cell<ReactNode>(null);

export function Toast(): ReactNode {
  const message = toast.use();
  useEffect(() => {
    if (!message) return;
    const timer = setTimeout(toast.set, SHOWN_MS, null);
    return () => clearTimeout(timer);
  }, [message]);
  return (
    <div className="toast" role="status">
      {message && (
        <>
          {message}
          <button type="button" className="plain icon" aria-label="Dismiss" onClick={() => toast.set(null)}>
            <X />
          </button>
        </>
      )}
    </div>
  );
}
