import type { Database } from "./sqlite-file.js";
import type { Store } from "./store.js";

/** Symbols keep these methods out of the public contract, and are still copied by a spread. */
export const SQLITE = Symbol("sqlite");
export const POSTGRES = Symbol("postgres");

/** A store whose database can hold an index too. Each call has `ms` to answer, or by default the store's deadline. */
export interface NativeStore extends Store {
  /** Runs `work` once the file is free. */
  [SQLITE]?<T>(work: (database: Database) => T, ms?: number): Promise<T>;
  /** The statement must be safe to run twice, because it is sent again if its connection breaks. */
  [POSTGRES]?(sql: string, values?: readonly unknown[], ms?: number): Promise<Record<string, unknown>[]>;
}
