import { useMutation } from "@tanstack/react-query";
import { ListPlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ENCODINGS, type Encoding } from "../client/choices.ts";
import { call, send } from "../client/request.ts";
import { Dialog } from "../design/dialog.tsx";
import { Download } from "../design/download.tsx";
import { Failure } from "../design/loaded.tsx";
import { useAddress } from "../state/address.ts";
import { lastBatchSearch } from "../state/batch-search.ts";

export function BatchSearch(): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        <ListPlus /> Batch search
      </button>
      {isOpen && <NamesDialog close={() => setOpen(false)} />}
    </>
  );
}

function NamesDialog({ close }: { close(): void }): ReactNode {
  const { set } = useAddress();
  const { mutate, error, isPending } = useMutation({
    async mutationFn(form: FormData) {
      const file = form.get("file") as File;
      const given = file.name ? file : new Blob([String(form.get("names"))]);
      const query = { encoding: file.name ? (form.get("encoding") as Encoding) : undefined };
      return call("POST /v1/task-names", { query, body: new Uint8Array(await given.arrayBuffer()) });
    },
    onSuccess({ names, notFound }) {
      const id = Date.now().toString(36);
      const named = new Set(names);
      lastBatchSearch.set({ id, names, otherWords: notFound.filter((word) => !named.has(word)) });
      set({ batch: id });
      close();
    },
  });
  return (
    <Dialog title="Batch search" onClose={close}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          mutate(new FormData(event.currentTarget));
        }}
      >
        <label className="field">
          <span>Names</span>
          <textarea
            name="names"
            rows={7}
            placeholder="Up to 5,000, on lines of their own or with commas between them"
            spellCheck={false}
          />
        </label>
        <div className="fields">
          <label className="field">
            <span>Or a CSV or .xlsx file</span>
            <input name="file" type="file" accept=".csv,.tsv,.txt,.xlsx" />
          </label>
          <label className="field">
            <span>Its encoding</span>
            <select name="encoding">
              {ENCODINGS.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
        </div>
        {error && <Failure error={error} />}
        <footer>
          <Download file="task-names.csv" from={() => send("GET /v1/task-names/template.csv")}>
            Template
          </Download>
          <button type="submit" className="primary" disabled={isPending}>
            Search
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
