// A mark in a hidden file beside the target. The target's lock covers it.

import { hiddenBeside } from "../../../storages/paths.ts";
import { readRecords, saveRecords } from "../files/appends.ts";
import type { Place } from "../files/place.ts";
import type { MarkOwner, MarkRecord, Marks } from "./marks.ts";

interface MarkFile extends Partial<MarkRecord> {
  about: MarkOwner["about"];
  /** Saved just before an append. It counts only if that append was committed. */
  pending?: MarkRecord & { attemptsId: string };
}

export interface MarkedFile {
  place: Place;
  exists: boolean;
  /** For an append: this one's id, and those of the ones that the file holds. */
  append?: { attemptsId: string; committed: string[] };
}

export function fileMarks({ place, exists, append }: MarkedFile, { id, about }: MarkOwner): Marks {
  const path = hiddenBeside(place.path, `cursor-${id}.json`);
  let current: Partial<MarkRecord> = {};
  const write = (file: Omit<MarkFile, "about">): Promise<void> => saveRecords(place, path, { about, ...file });
  return {
    async read() {
      const { mark, state, pending } = (exists ? await readRecords<MarkFile>(place, path) : undefined) ?? {};
      const isCommitted = pending && append?.committed.includes(pending.attemptsId);
      current = isCommitted ? { mark: pending.mark, state: pending.state } : { mark, state };
      return { state: current.state, isEmpty: !exists };
    },
    async save(record, commitLoad) {
      await write({ ...current, pending: append && { ...record, attemptsId: append.attemptsId } });
      await commitLoad();
      await write(record);
    },
  };
}
