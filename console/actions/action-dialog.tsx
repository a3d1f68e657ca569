import "./actions.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { TriangleAlert } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import { refresh } from "../client/changes.ts";
import { ApiError, call } from "../client/request.ts";
import type { ActionResult } from "../client/types.ts";
import { Dialog } from "../design/dialog.tsx";
import { Failure, Loading } from "../design/loaded.tsx";
import { toast } from "../design/toast.tsx";
import { runPath, useAddress } from "../state/address.ts";
import { useSettled } from "../state/settled.ts";
import { type Action, type Body, type Field, proposed, type Typed } from "./action.ts";
import { FieldInput } from "./field-input.tsx";
import { REASON } from "./fields.ts";
import { Outcome } from "./outcome.tsx";

export function ActionDialogs(): ReactNode {
  const action = proposed.use();
  const [path] = useLocation();
  const address = `${path}?${useAddress().search}`;
  // An action is about what its page showed. Signing out, or in as another, unmounts this too.
  useEffect(() => (address ? close : undefined), [address]);
  const completed = useCompleted(action);
  return completed && <ActionDialog action={completed} />;
}

const close = (): void => proposed.set(null);

/** `null` until the action has its full choices. If they cannot be read, its preview shows the cause. */
function useCompleted(action: Action | null): Action | null {
  const [loaded, setLoaded] = useState<{ of: Action; completed: Action }>();
  useEffect(() => {
    let isCurrent = true;
    void action
      ?.complete?.()
      .catch(() => action)
      .then((completed) => isCurrent && setLoaded({ of: action, completed: { ...completed, verb: action.verb } }));
    return () => {
      isCurrent = false;
      setLoaded(undefined);
    };
  }, [action]);
  if (!action?.complete) return action;
  return loaded?.of === action ? loaded.completed : null;
}

async function perform(
  action: Action,
  typed: string,
  how: { preview: true } | { confirm: string },
  idempotencyKey?: string,
): Promise<ActionResult> {
  const values: Typed = JSON.parse(typed);
  const body = { ...action.body(values), reason: values.reason, ...how } as Body<Action["name"]>;
  return call(`POST /v1/actions/${action.name}`, { body, ...(idempotencyKey && { idempotencyKey }) });
}

function isOutdated(error: Error | null): boolean {
  return error instanceof ApiError && error.status === 409 && error.field === "confirm";
}

// `randomUUID` is missing on pages served over plain HTTP.
const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Nothing can be confirmed until the preview of exactly that is on screen, and the server does only what it lists. */
function ActionDialog({ action }: { action: Action }): ReactNode {
  const fields = [...(action.fields ?? []).filter((field) => !!field), REASON];
  const [, navigate] = useLocation();
  // Confirming again after a lost answer repeats the key, and so does nothing twice.
  const [{ values, key }, setForm] = useState(() => ({
    values: Object.fromEntries(fields.map(({ name, initial }) => [name, initial])) as Typed,
    key: newKey(),
  }));
  const typed = JSON.stringify(values, (_, value) => (typeof value === "string" ? value.trim() || undefined : value));
  const settled = useSettled(typed);
  const isRequired = ({ required = false, unless }: Field): boolean => required && !(unless && values[unless]?.trim());
  const missing = fields.find((field) => isRequired(field) && !values[field.name]?.trim());
  const preview = useQuery({
    queryKey: ["preview", action.name, settled],
    queryFn: () => perform(action, settled, { preview: true }),
    enabled: !missing && settled === typed,
    gcTime: 0,
    // A preview that changed unnoticed would be confirmed unseen.
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
  });
  const offered = proposed.use();
  const title = `${action.verb}: ${action.subject}`;
  const done = useMutation({
    mutationFn: (confirm: string) => perform(action, typed, { confirm }, key),
    onError: (error) => (isOutdated(error) ? preview.refetch() : undefined),
    onSuccess({ runs, refused, waiting, blocked, backfills }) {
      void refresh("all");
      if (refused.length > 0 || waiting.length > 0 || blocked.length > 0) return;
      if (proposed.get() === offered) close();
      const made = runs.length === 1 ? runs[0] : undefined;
      const isAboutThisPage =
        made && decodeURIComponent(location.pathname).startsWith(`/runs/${made.id.slice(0, made.id.indexOf("_"))}_`);
      if (isAboutThisPage) navigate(runPath(made.id));
      toast.set(
        <>
          <span>Done. {title}</span>
          {made && !isAboutThisPage && <Link href={runPath(made.id)}>Open the run</Link>}
          {backfills.length > 0 && <Link href="/backfills">See backfills</Link>}
        </>,
      );
    },
  });

  const input = (field: Field): ReactNode => (
    <FieldInput
      key={field.name}
      field={{ ...field, required: isRequired(field) }}
      value={values[field.name] ?? ""}
      set={(value) => setForm({ values: { ...values, [field.name]: value }, key: newKey() })}
    />
  );
  const rare = fields.filter((field) => field.rare);
  const isReady = !missing && settled === typed && preview.isSuccess && preview.data.done > 0 && !done.isPending;
  return (
    <Dialog title={title} onClose={close}>
      {done.data ? (
        <div className="stack">
          <Outcome result={done.data} />
          <footer>
            <button type="button" className="primary" ref={(button) => button?.focus()} onClick={close}>
              Done
            </button>
          </footer>
        </div>
      ) : (
        <form
          className="stack"
          onSubmit={(event) => {
            event.preventDefault();
            if (isReady) done.mutate(preview.data.fingerprint);
          }}
        >
          <p className="muted">{action.about}</p>
          <div className="fields">{fields.filter((field) => !field.rare).map(input)}</div>
          {rare.length > 0 && (
            <details>
              <summary>More options</summary>
              <div className="stack rare">{rare.map(input)}</div>
            </details>
          )}
          {isOutdated(done.error) && (
            <div className="notice" data-tone="wait" role="alert">
              <TriangleAlert />
              <div>
                <strong>Nothing was done.</strong> Things have changed since the preview. Check the new one below.
              </div>
            </div>
          )}
          <section className="preview" aria-label="Preview" aria-live="polite">
            {missing ? (
              <p className="muted">Fill in “{missing.label}” to see what this will do.</p>
            ) : preview.error ? (
              <Failure error={preview.error} />
            ) : preview.data ? (
              <Outcome result={preview.data} />
            ) : (
              <Loading />
            )}
          </section>
          {done.error && !isOutdated(done.error) && <Failure error={done.error} />}
          <footer>
            <button type="button" onClick={close}>
              Not now
            </button>
            <button type="submit" className={action.isDestructive ? "danger" : "primary"} aria-disabled={!isReady}>
              {action.verb}
            </button>
          </footer>
        </form>
      )}
    </Dialog>
  );
}
