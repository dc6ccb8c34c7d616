import { ThreadfoldError } from "../core/errors.js";

/** One atomic change to a thread. */
export interface StoreWrite {
  /** The revision that the thread must have now. `undefined` means that it must not exist. */
  readonly expected: string | undefined;
  /** The revision that the thread has after this write. */
  readonly revision: string;
  /** The thread's new head. */
  readonly head: string;
  /** Texts by name. Each is added, or replaces the one of its name. */
  readonly records: ReadonlyMap<string, string>;
  /** The same in every write to one thread. */
  readonly project: string;
  /** Its place in `list`: a whole number under 2^53. */
  readonly order: number;
  /** Milliseconds since 1970. `undefined` means never. */
  readonly expiresAt: number | undefined;
}

export interface StoreListing {
  /** The thread's key in the store. */
  readonly thread: string;
  /** The `order` of its last write. */
  readonly order: number;
  /** The thread's head. */
  readonly head: string;
}

export interface StoreListQuery {
  /** `undefined` means every project. */
  readonly project: string | undefined;
  /** Gives only what comes after this one. */
  readonly after: Omit<StoreListing, "head"> | undefined;
  /** The most threads to return. */
  readonly limit: number;
}

/**
 * Where threads are kept. A thread is a head and named records, all of them text that the store need not understand.
 * Threads, projects, names and keys are printable ASCII of up to 250 characters, with no space, colon, brace or quote. Texts
 * are well-formed and hold no NUL. A method that cannot do its work throws: it never answers that nothing is there.
 */
export interface Store {
  readHead(thread: string): Promise<string | undefined>;
  /** A text for each name, in order, or `undefined` where there is none. */
  readRecords(thread: string, names: readonly string[]): Promise<(string | undefined)[]>;
  /** Does all of it and answers true, or does nothing and answers false because the revision is not the one expected. */
  write(thread: string, write: StoreWrite): Promise<boolean>;
  /** By order and then by thread, both descending. It gives fewer than `limit` only at the end. */
  list(query: StoreListQuery): Promise<StoreListing[]>;
  /** Removes a thread with its records, and answers whether there was one. */
  delete(thread: string): Promise<boolean>;
  /** Removes up to `limit` threads whose `expiresAt` is `now` or earlier. Answers whether there may be more. */
  deleteExpired(now: number, limit: number): Promise<boolean>;
  readValue(project: string, key: string): Promise<string | undefined>;
  /** `undefined` removes it. */
  writeValue(project: string, key: string, text: string | undefined): Promise<void>;
  listValues(project: string): Promise<Map<string, string>>;
  close(): Promise<void>;
}

/** The version of each store's own layout. A thread's head has the version of its texts. docs/stores.md describes it. */
export const FORMAT_VERSION = 1;

/** `what` is the subject of a sentence. */
export function checkFormatVersion(found: unknown, what: string, known = FORMAT_VERSION): void {
  if (Number(found) === known) return;
  throw Number(found) > known
    ? new ThreadfoldError(
        "store_too_new",
        `${what} has format ${Number(found)}, and this threadfold reads up to ${known}. Upgrade threadfold.`,
      )
    : new ThreadfoldError("store_damaged", `${what} has no readable format version. Restore it from a backup.`);
}

/** How one of our own stores is to be opened. */
export interface Opening {
  /** Its address, without any password. */
  readonly shown: string;
  /** Whether to set it up if it is not there. */
  readonly create: boolean;
  warn(message: string): void;
}

/** For a caller that must not create one. */
export const noStore = (where: string): ThreadfoldError =>
  new ThreadfoldError("not_found", `There is no threadfold store at ${where}. Check the store's address.`);

/** How long a store may take to answer. */
export const DEADLINE_MS = 5000;

/** Whether `listing` comes after `mark` in a list. */
export const isAfter = (listing: Omit<StoreListing, "head">, mark: StoreListQuery["after"]): boolean =>
  !mark || listing.order < mark.order || (listing.order === mark.order && listing.thread < mark.thread);
