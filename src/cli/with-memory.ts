import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import envPaths from "env-paths";
import { ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import { type Memory, type MemoryOptions, openMemory, type Thread } from "../threads/index.js";
import { type FindThreadOptions, findThread } from "../threads/internal.js";
import { warn } from "./terminal.js";

export interface StoreFlags {
  readonly store?: string;
  readonly json?: boolean;
}

const defaultFile = (): string => join(envPaths("threadfold", { suffix: "" }).data, "threads.db");

/** Before anything has been stored there, the default store reads as an empty one. */
export const defaultStore = (create: boolean): string =>
  create || existsSync(defaultFile()) ? `sqlite:${defaultFile()}` : "memory:";

interface OpenOptions extends MemoryOptions {
  /** Receives the memory's warnings. Default: they are printed at once. */
  readonly onWarning?: (message: string) => void;
}

/** Opens the store, runs `job` and closes the store. A missing store is created only if `options.create` is set. */
export async function withMemory<T>(
  store: string | undefined,
  job: (memory: Memory) => Promise<T>,
  { create = false, onEvent, onWarning = warn, ...options }: OpenOptions = {},
): Promise<T> {
  const memory = await openMemory(store ?? defaultStore(create), {
    ...options,
    create,
    onEvent: (event) => (event.type === "warning" ? onWarning(event.message) : onEvent?.(event)),
  });
  try {
    return await job(memory);
  } finally {
    await memory.close();
  }
}

/** For a command that adds to the store. It creates the store if there is none. */
export const withMemoryToWrite = (store: string | undefined, job: (memory: Memory) => Promise<void>): Promise<void> =>
  withMemory(store, job, { create: true });

/** Whether an argument names a file or stdin. A thread's id may be any text, so an invalid path is not an error. */
export function isFile(name: string): boolean {
  try {
    return name === "-" || !statSync(name).isDirectory();
  } catch {
    return false;
  }
}

export const noSuchThread = (id: string): ThreadfoldError =>
  new ThreadfoldError(
    "not_found",
    `There is no thread ${quoted(id)} in this store. To list its threads, run threadfold threads. To use another store, pass --store or set THREADFOLD_STORE.`,
  );

const fileIsNoThread = (path: string): ThreadfoldError =>
  new ThreadfoldError(
    "not_found",
    `There is no thread ${quoted(path)} in this store. This command takes a thread's id, not a path. To store a file as a thread, run threadfold import.`,
  );

export function withThread(
  store: string | undefined,
  id: string,
  job: (thread: Thread, memory: Memory) => Promise<void>,
  { isStrict, ...options }: MemoryOptions & Pick<FindThreadOptions, "isStrict"> = {},
): Promise<void> {
  return withMemory(
    store,
    async (memory) => {
      const thread = await findThread(memory, id, { isStrict });
      if (!thread) throw isFile(id) ? fileIsNoThread(id) : noSuchThread(id);
      await job(thread, memory);
    },
    options,
  );
}
