export const ITEM_STATUSES = ["waiting", "running", "succeeded", "failed", "terminated", "skipped"] as const;
export type ItemStatus = (typeof ITEM_STATUSES)[number];

/** How one item of a loop stands. It is only shown: no rule reads it. */
export interface ItemReport {
  /** Made from its content, so that it is the same in every attempt. */
  id: string;
  index: number;
  /** The item as JSON. It need be given only once. */
  label?: string;
  status: ItemStatus;
  /** An attempt takes the place of an earlier report's with the same key. */
  attempts: Record<string, { startedAt: number; endedAt: number | null; error: string | null }>;
}
