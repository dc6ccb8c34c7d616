import type { Store } from "../stores/store.js";
import type { Memory } from "./memory.js";
import type { MemoryOptions } from "./options.js";

/**
 * Opens a store of threads: `"memory:"` (the default), `"sqlite:PATH"`, `"redis://…"`, `"rediss://…"`, `"postgres://…"`,
 * or a `Store` of your own.
 *
 * @throws {ThreadfoldError} `invalid_config`, `store_unavailable`, `store_too_new`, `store_damaged`, or with
 * `create: false`, `not_found`.
 */
export async function openMemory(source: string | Store = "memory:", options: MemoryOptions = {}): Promise<Memory> {
  // Loaded on use, so that a program which only calls `fit` starts sooner.
  return (await import("./stored-memory.js")).openStoredMemory(source, options);
}
