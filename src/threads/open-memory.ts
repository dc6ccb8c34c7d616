import type { Store } from "../stores/store.js";
import type { Memory } from "./memory.js";
import type { MemoryOptions } from "./options.js";

/**
 * Opens a store, and returns the `Memory` through which you create, open and search its threads. `source` is
 * `"memory:"` (the default, which lasts only as long as the process), `"sqlite:PATH"`, `"redis://…"`, `"rediss://…"`,
 * `"postgres://…"`, or a `Store` of your own.
 *
 * @throws {ThreadfoldError} `invalid_config` for a wrong address or option, `store_unavailable` if the store cannot be
 * reached, `store_too_new` if a later release wrote it, `store_damaged` if it cannot be read, or `not_found` if it does
 * not exist and `create` is false.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 *
 * const memory = await openMemory("sqlite:chat.db");
 * const thread = await memory.openThread("support-42");
 * await thread.append({ role: "user", content: "Where is order 7731?" });
 * console.log((await thread.info()).messageCount);
 * await memory.close();
 * ```
 * ```text
 * 1
 * ```
 */
export async function openMemory(source: string | Store = "memory:", options: MemoryOptions = {}): Promise<Memory> {
  // Loaded on use, so that a program which only calls `fit` starts sooner.
  return (await import("./stored-memory.js")).openStoredMemory(source, options);
}
