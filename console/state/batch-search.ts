import { useAddress } from "./address.ts";
import { storedCell } from "./cell.ts";

export interface BatchSearch {
  /** The `batch` parameter of the address that shows it. */
  id: string;
  names: string[];
  /** Words beside the names, none of which is a task's name. */
  otherWords: string[];
}

/** Thousands of names do not fit in an address, so the browser's tab keeps them. */
export const lastBatchSearch = storedCell<BatchSearch | null>("batch", null, sessionStorage);

/** It narrows only the address that asks for it, and so no other link to the page. */
export function useBatchSearch(): BatchSearch | undefined {
  const batch = lastBatchSearch.use();
  const id = useAddress().get("batch");
  return batch && batch.id === id ? batch : undefined;
}
