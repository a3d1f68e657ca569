import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { refresh } from "../client/changes.ts";
import { Dialog } from "./dialog.tsx";
import { Failure } from "./loaded.tsx";

interface FormDialogProps {
  title: string;
  /** On the button that submits. */
  verb: string;
  submit(): Promise<unknown>;
  close(): void;
  children: ReactNode;
}

/** For a change that has no preview. It stays open to show a refusal. */
export function FormDialog({ title, verb, submit, close, children }: FormDialogProps): ReactNode {
  const saving = useMutation({
    mutationFn: submit,
    onSuccess() {
      void refresh("all");
      close();
    },
  });
  return (
    <Dialog title={title} onClose={close}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          saving.mutate();
        }}
      >
        {children}
        {saving.error && <Failure error={saving.error} />}
        <footer>
          <button type="button" onClick={close}>
            Not now
          </button>
          <button type="submit" className="primary" disabled={saving.isPending}>
            {verb}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
