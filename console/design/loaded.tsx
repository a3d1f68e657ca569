import type { UseQueryResult } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { AnswerOf, ItemOf, RouteKey } from "../../api/contract.ts";
import { useApi } from "../client/queries.ts";
import { ApiError, type Input } from "../client/request.ts";

export function Failure({ error, retry }: { error: Error; retry?: () => void }): ReactNode {
  return (
    <div className="notice" data-tone="bad" role="alert">
      <TriangleAlert />
      <div>
        <strong>{error.message}</strong>
        {error instanceof ApiError && error.fix && <p>{error.fix}</p>}
      </div>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Empty({ children }: { children: ReactNode }): ReactNode {
  return <p className="empty">{children}</p>;
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

interface LoadedProps<Data> {
  query: UseQueryResult<Data>;
  children(data: Data): ReactNode;
}

/** What has loaded once stays on screen through an outage, of which the shell tells. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>): ReactNode {
  const isOutage = error instanceof ApiError && error.status === 0;
  return (
    <>
      {error && !(isOutage && data) && <Failure error={error} retry={() => void refetch()} />}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}

export interface Paging {
  cursor: string | undefined;
  /** From 0. */
  page: number;
  forward(next: string): void;
  back(): void;
}

/** Starts again from the first page whenever `input` changes. */
export function usePaging(input: unknown): Paging {
  const of = JSON.stringify(input);
  const [held, hold] = useState({ of, cursors: [] as string[] });
  if (held.of !== of) hold({ of, cursors: [] });
  const cursors = held.of === of ? held.cursors : [];
  return {
    cursor: cursors.at(-1),
    page: cursors.length,
    forward: (next) => next !== cursors.at(-1) && hold({ of, cursors: [...cursors, next] }),
    back: () => hold({ of, cursors: cursors.slice(0, -1) }),
  };
}

interface PagerProps {
  paging: Paging;
  next: string | null;
  words?: [back: string, forward: string];
}

export function Pager({ paging, next, words = ["Previous", "Next"] }: PagerProps): ReactNode {
  if (paging.page === 0 && next === null) return null;
  return (
    <nav className="pager" aria-label="Pages">
      <span className="muted">Page {paging.page + 1}</span>
      <button type="button" disabled={paging.page === 0} onClick={paging.back}>
        <ChevronLeft /> {words[0]}
      </button>
      <button type="button" disabled={next === null} onClick={() => paging.forward(next as string)}>
        {words[1]} <ChevronRight />
      </button>
    </nav>
  );
}

interface PagedProps<Key extends RouteKey> {
  route: Key;
  input?: Input<Key>;
  empty: ReactNode;
  children(items: ItemOf<Key>[]): ReactNode;
}

export function Paged<Key extends RouteKey>({ route, input = {}, empty, children }: PagedProps<Key>): ReactNode {
  const paging = usePaging(input);
  const ofPage = Object.assign({}, input.query, { cursor: paging.cursor });
  const query = useApi(route, { ...input, query: ofPage }, { keep: true });
  const show = (answer: AnswerOf<Key>): ReactNode => {
    const { items, next } = answer as { items: ItemOf<Key>[]; next: string | null };
    return (
      <>
        {items.length > 0 ? children(items) : <Empty>{empty}</Empty>}
        <Pager paging={paging} next={next} />
      </>
    );
  };
  return <Loaded query={query}>{show}</Loaded>;
}
