import { ThreadfoldError } from "../core/errors.js";

/** One atomic change to a thread. */
export interface StoreWrite {
  /**
   * The revision that the thread must have for the write to apply. `undefined` means that the thread must not exist
   * yet.
   */
  readonly expected: string | undefined;
  /** The thread's new revision. */
  readonly revision: string;
  /** The thread's new head. */
  readonly head: string;
  /** Records to store, by name. A record replaces any earlier one with the same name. Other records are left alone. */
  readonly records: ReadonlyMap<string, string>;
  /** The thread's project. It is the same in every write to one thread. */
  readonly project: string;
  /** The thread's sort key in `list`: a whole number under 2^53. */
  readonly order: number;
  /** When the thread expires, in milliseconds since 1970. `undefined` means never. */
  readonly expiresAt: number | undefined;
}

/** One thread in the result of `Store.list`. */
export interface StoreListing {
  /** The thread's key in the store. */
  readonly thread: string;
  /** The `order` of its last write. */
  readonly order: number;
  /** The thread's head. */
  readonly head: string;
}

/** Asks `Store.list` for one page of threads. */
export interface StoreListQuery {
  /** The project to list. `undefined` means every project. */
  readonly project: string | undefined;
  /** The last thread of the previous page. `undefined` asks for the first page. */
  readonly after: Omit<StoreListing, "head"> | undefined;
  /** The most threads to return. */
  readonly limit: number;
}

/**
 * A storage back end. Implement this to keep threads in a database of your own, and pass it to `openMemory`.
 *
 * A thread is stored as one head, which every write replaces, and any number of named records. Both are strings that
 * the store never needs to parse. They are well-formed Unicode with no NUL. Thread ids, projects, record names and keys
 * are printable ASCII of up to 250 characters, with no space, colon, brace or quote.
 *
 * A method that fails must throw. It must never report a failure as "not found".
 */
export interface Store {
  /** Returns the thread's head, or `undefined` if the thread does not exist. */
  readHead(thread: string): Promise<string | undefined>;
  /** Returns each named record in order, with `undefined` for one that does not exist. */
  readRecords(thread: string, names: readonly string[]): Promise<(string | undefined)[]>;
  /**
   * Applies the whole write atomically and returns true. If the thread's revision is not `expected`, changes nothing
   * and returns false.
   */
  write(thread: string, write: StoreWrite): Promise<boolean>;
  /** Lists threads by `order` and then by id, both descending. Only the last page may have fewer than `limit`. */
  list(query: StoreListQuery): Promise<StoreListing[]>;
  /** Deletes a thread and its records. Returns whether the thread existed. */
  delete(thread: string): Promise<boolean>;
  /** Deletes up to `limit` threads whose `expiresAt` is `now` or earlier. Returns true if there may be more. */
  deleteExpired(now: number, limit: number): Promise<boolean>;
  /** Returns one of a project's values, or `undefined` if it does not exist. */
  readValue(project: string, key: string): Promise<string | undefined>;
  /** Stores one of a project's values. A `text` of `undefined` deletes the value. */
  writeValue(project: string, key: string, text: string | undefined): Promise<void>;
  /** Returns all of a project's values, by key. */
  listValues(project: string): Promise<Map<string, string>>;
  /** Called once, when the memory is closed. */
  close(): Promise<void>;
}

/**
 * The version of a store's tables or keys. The records in them have their own version, `THREAD_FORMAT`. See
 * docs/stored-format.md.
 */
export const LAYOUT_VERSION = 1;

/** Throws unless `found` is the version `known`. `what` starts the error message, as in "The Redis store". */
export function checkFormatVersion(found: unknown, what: string, known = LAYOUT_VERSION): void {
  if (Number(found) === known) return;
  throw Number(found) > known
    ? new ThreadfoldError(
        "store_too_new",
        `${what} has format ${Number(found)}, and this threadfold reads up to ${known}. Upgrade threadfold.`,
      )
    : new ThreadfoldError("store_damaged", `${what} has no readable format version. Restore it from a backup.`);
}

/** Options for opening a built-in store. */
export interface OpenOptions {
  /** The store's address without its password, for error messages. */
  readonly shown: string;
  /** Whether to create the store if it does not exist. */
  readonly create: boolean;
  warn(message: string): void;
}

/** The error for a store that does not exist, when `create` is false. */
export const storeNotFound = (where: string): ThreadfoldError =>
  new ThreadfoldError("not_found", `There is no threadfold store at ${where}. Check the store's address.`);

/** How long a store may take to answer. */
export const DEADLINE_MS = 5000;

/** Whether `listing` comes after `mark` in a list. */
export const isAfter = (listing: Omit<StoreListing, "head">, mark: StoreListQuery["after"]): boolean =>
  !mark || listing.order < mark.order || (listing.order === mark.order && listing.thread < mark.thread);
