import { Search } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import { useApi } from "../client/queries.ts";
import { Dialog } from "../design/dialog.tsx";
import { Empty, Loaded } from "../design/loaded.tsx";
import { moveFocus } from "../design/popover.tsx";
import { RunStatus } from "../design/status.tsx";
import { fullName, pathOf } from "../state/address.ts";
import { useSettled } from "../state/settled.ts";

/** Goes to a task from anywhere, on "/". */
export function FindTask(): ReactNode {
  const [isOpen, setOpen] = useState(false);
  useEffect(() => {
    const open = (event: KeyboardEvent): void => {
      if (event.key !== "/" || (event.target as Element).closest("input, textarea, select, dialog")) return;
      event.preventDefault();
      setOpen(true);
    };
    addEventListener("keydown", open);
    return () => removeEventListener("keydown", open);
  }, []);
  return (
    <>
      <button type="button" className="find" aria-keyshortcuts="/" onClick={() => setOpen(true)}>
        <Search /> Go to a task <kbd className="end">/</kbd>
      </button>
      {isOpen && <Finder close={() => setOpen(false)} />}
    </>
  );
}

function Finder({ close }: { close(): void }): ReactNode {
  const [, navigate] = useLocation();
  const [typed, setTyped] = useState("");
  const [isEntered, setEntered] = useState(false);
  const q = useSettled(typed.trim());
  const query = useApi("GET /v1/tasks", { query: { q, limit: 10 } }, { keep: true });
  // Enter may come before the answer to what was typed.
  const best = isEntered && q === typed.trim() && !query.isPlaceholderData && query.data?.items[0];
  useEffect(() => {
    if (!best) return;
    close();
    navigate(pathOf("tasks", best));
  }, [best, close, navigate]);
  return (
    <Dialog title="Go to a task" onClose={close}>
      <form
        className="stack"
        onKeyDown={moveFocus}
        onSubmit={(event) => {
          event.preventDefault();
          setEntered(true);
        }}
      >
        <input
          aria-label="Part of its name"
          placeholder="Part of its name"
          value={typed}
          onChange={({ target }) => {
            setTyped(target.value);
            setEntered(false);
          }}
        />
        <Loaded query={query}>
          {({ items }) => (
            <div>
              {items.length === 0 && <Empty>No task has a name like that.</Empty>}
              {items.map((task) => (
                <Link key={fullName(task)} className="option" href={pathOf("tasks", task)} onClick={close}>
                  <span className="name">{task.name}</span>
                  <small>{[task.project, task.folder].filter(Boolean).join("/")}</small>
                  <span className="end">
                    <RunStatus run={task.lastRun} />
                  </span>
                </Link>
              ))}
            </div>
          )}
        </Loaded>
      </form>
    </Dialog>
  );
}
