import { type NativeStore, POSTGRES, SQLITE } from "../stores/native.js";
import { PostgresIndex } from "./postgres-index.js";
import { SqliteIndex } from "./sqlite-index.js";
import type { IndexBackend } from "./stored-index.js";

/** The index in the store's own database, if that can hold one. */
export function findDatabaseIndex(store: NativeStore): IndexBackend | undefined {
  const [sqlite, postgres] = [store[SQLITE], store[POSTGRES]];
  if (sqlite) return new SqliteIndex(sqlite);
  return postgres && new PostgresIndex(postgres);
}
