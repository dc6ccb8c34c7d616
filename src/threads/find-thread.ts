import { hasCode, ThreadfoldError } from "../core/errors.js";
import { abbreviate, formatCount, oneLine, quoted } from "../core/text.js";
import type { Memory } from "./memory.js";
import type { ThreadListing } from "./reads/info.js";
import type { ThreadPage } from "./reads/list-threads.js";
import type { Thread } from "./thread.js";

const MAX_LISTED = 10;
const MIN_UUID_CHARS = 4;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;

async function* listPages(memory: Memory, project: string | undefined): AsyncGenerator<ThreadPage> {
  let cursor: string | undefined;
  do {
    const page = await memory.listThreads({ project, limit: 1000, cursor });
    yield page;
    cursor = page.cursor;
  } while (cursor);
}

export async function listStartingWith(
  memory: Memory,
  start: string,
  project: string | undefined,
): Promise<ThreadListing[]> {
  const found: ThreadListing[] = [];
  for await (const { threads } of listPages(memory, project))
    found.push(...threads.filter(({ id }) => id.startsWith(start)));
  return found;
}

/**
 * An error about an unreadable thread would reveal that it exists, so it is thrown only for the project's own threads.
 */
async function getExact(memory: Memory, id: string, project: string | undefined): Promise<Thread | undefined> {
  try {
    return await memory.getThread(id, { project });
  } catch (error) {
    if (project === undefined || !(hasCode(error, "store_damaged") || hasCode(error, "store_too_new"))) throw error;
    for await (const { threads, unreadable = [] } of listPages(memory, project))
      if ([...threads, ...unreadable].some((one) => one.id === id)) throw error;
    return undefined;
  }
}

/**
 * Narrows the matches. An id that only adds the proxy's `@hash` suffix beats a longer one, and a thread beats its own
 * subagents.
 */
function keepClosest(threads: readonly ThreadListing[], given: string): readonly ThreadListing[] {
  const named = threads.filter(({ id }) => /^@[\da-f]+$/.test(id.slice(given.length)));
  const candidates = named.length > 0 ? named : threads;
  const ids = new Set<string | undefined>(candidates.map(({ id }) => id));
  return candidates.filter(({ parent }) => !ids.has(parent));
}

/** Whether `given` leaves out only what a machine added: the proxy's part of an id, or the end of a UUID. */
const isShortFor = (given: string, id: string): boolean =>
  /^(\/.*)?@[\da-f]{32}$/s.test(id.slice(given.length)) ||
  [...id.matchAll(UUID)].some(
    ({ index, 0: uuid }) => given.length >= index + MIN_UUID_CHARS && given.length <= index + uuid.length,
  );

export interface FindThreadOptions {
  readonly project?: string;
  /** The command destroys something. A script that deletes `chat-1` twice must not take `chat-10` the second time. */
  readonly isStrict?: boolean;
}

/**
 * The thread with that id, or the only one whose id starts with it. `undefined` if there is none.
 *
 * @throws {ThreadfoldError} `invalid_input`, with a list, if there are several.
 */
export async function findThread(
  memory: Memory,
  given: string,
  { project, isStrict }: FindThreadOptions = {},
): Promise<Thread | undefined> {
  const exact = await getExact(memory, given, project);
  if (exact || given === "") return exact;
  const found = keepClosest(await listStartingWith(memory, given, project), given);
  const [first, second] = found;
  if (!first) return undefined;
  if (!second && (!isStrict || isShortFor(given, first.id))) return memory.getThread(first.id, { project });
  const lines = found
    .slice(0, MAX_LISTED)
    .map(({ id, project }) => `  ${abbreviate(oneLine(id), 200)}  in ${abbreviate(oneLine(project), 100)}`);
  if (found.length > MAX_LISTED) lines.push(`  and ${formatCount(found.length - MAX_LISTED)} more`);
  const message = second
    ? `There is no thread ${quoted(given)}, but ${formatCount(found.length)} start with that. Type more of the id that you mean:`
    : `There is no thread ${quoted(given)}. This cannot be undone, so if you mean this one, give its whole id:`;
  throw new ThreadfoldError("invalid_input", [message, ...lines].join("\n"));
}
