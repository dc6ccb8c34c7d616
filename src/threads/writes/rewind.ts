import { ThreadfoldError } from "../../core/errors.js";
import { Branch } from "../../log/branch.js";
import { isMissingFromCopy } from "../../log/copy.js";
import type { Batch } from "../../log/incoming.js";
import { rewindTo } from "../../log/places.js";
import { newestSeq } from "../../log/records.js";
import type { Session } from "../sessions.js";
import { type Appended, addBatch, checkVersion } from "./append.js";

/** Makes the path that ends at `seq` the current branch and appends `batch` to it, in one write. */
export function rewind(session: Session, seq: number, batch: Batch, ifVersion: number | undefined): Promise<Appended> {
  const { log } = session;
  return log.commit(async (draft) => {
    const { head } = draft;
    checkVersion(head, ifVersion);
    if (seq > newestSeq(head))
      throw new ThreadfoldError(
        "not_found",
        `The thread has no message #${seq}. Rewind to ${newestSeq(head)} or earlier.`,
      );
    const current = new Branch(log, head);
    const isGap = seq > 0 && (await isMissingFromCopy(current, seq));
    await rewindTo(log, draft, isGap ? ((await current.runs({ through: seq })).at(-1)?.[1] ?? 0) : seq);
    return addBatch(session, draft, batch);
  });
}
