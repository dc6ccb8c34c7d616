// A store that lives in the main thread, as its workers reach it.
import type { Store, StoreWrite } from "../../stores/store.js";

/** The main thread takes in a message of this size in about a millisecond. A whole long history would hold it up. */
const PIECE_CHARS = 256 * 1024;

type Records = [name: string, text: string][];

export interface LentStore extends Omit<Store, "write" | "close"> {
  /** Holds some records of the write `id` until that is made. */
  stage(id: number, records: Records): Promise<void>;
  commit(id: number, thread: string, write: Omit<StoreWrite, "records">, last: Records): Promise<boolean>;
}

/** For one worker, which cannot close it. */
export function lendStore(store: Store): LentStore {
  const staged = new Map<number, Records[]>();
  return {
    ...store,
    stage: async (id, records) => void staged.set(id, [...(staged.get(id) ?? []), records]),
    commit(id, thread, write, last) {
      const records = new Map([...(staged.get(id) ?? []), last].flat());
      staged.delete(id);
      return store.write(thread, { ...write, records });
    },
  };
}

/** The worker's side. A large write crosses in pieces, and is still made all at once. */
export function borrowStore(lent: LentStore): Store {
  const { readHead, readRecords, list, deleteExpired, readValue, writeValue, listValues } = lent;
  let lastId = 0;
  return {
    ...{ readHead, readRecords, list, deleteExpired, readValue, writeValue, listValues },
    delete: lent.delete,
    async write(thread, { records, ...write }) {
      const id = ++lastId;
      let piece: Records = [];
      let chars = 0;
      for (const record of records) {
        piece.push(record);
        chars += record[1].length;
        if (chars < PIECE_CHARS) continue;
        await lent.stage(id, piece);
        [piece, chars] = [[], 0];
      }
      return lent.commit(id, thread, write, piece);
    },
    close: async () => {},
  };
}
