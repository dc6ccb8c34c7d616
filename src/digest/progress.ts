// Exchanges are not folded in order: the user's message stays while the work on it is folded. And a folded exchange may
// have been answered, corrected or finished by one that stays. So the digest reads the whole context in order, folded
// or not.
import { sum } from "../core/sum.js";
import type { DigestExchange, DigestSettings } from "./input.js";
import { EMPTY_NOTEBOOK, type Note, type Notebook } from "./notes/note.js";
import { rankNotes } from "./notes/rank.js";
import { splitCurrentRequest } from "./notes/requests.js";
import { Selection } from "./notes/selection.js";
import { takeNotes } from "./notes/take-notes.js";
import { utterancesIn } from "./notes/utterances.js";
import { NO_OPEN_WORK, type OpenWork, trackWork } from "./sections/open-work.js";

/** The notes and open work so far. `readThrough` is the first seq of the last exchange that was read. */
export interface Progress {
  readonly readThrough: number;
  readonly notebook: Notebook;
  readonly work: OpenWork;
}

export const EMPTY_PROGRESS: Progress = { readThrough: 0, notebook: EMPTY_NOTEBOOK, work: NO_OPEN_WORK };

/** Once the notes fill a room, they are trimmed to this share of it. A digest takes less than half a room. */
const KEPT_SHARE = 0.65;

function trimNotebook(book: Notebook, now: number, room: number): Notebook {
  if (sum(book.notes, ({ tokens }) => tokens + 4) <= room) return book;
  const selection = new Selection(book.notes);
  const { current, earlier } = splitCurrentRequest(book.requests);
  const wanted = selection.withIds([...book.opening, ...book.asked, ...current, ...book.lastReply, ...earlier]);
  const spent = selection.take(wanted, (room * KEPT_SHARE) / 2);
  selection.take(rankNotes(book.notes, now, room), room * KEPT_SHARE - spent);
  return { ...book, notes: selection.notes };
}

const firstSeq = ({ messages }: DigestExchange): number => messages[0]?.seq ?? 0;

function readUpTo(
  progress: Progress,
  context: readonly DigestExchange[],
  end: number,
  settings: DigestSettings,
): Progress {
  const start = context.findIndex((exchange) => firstSeq(exchange) > progress.readThrough);
  const unread = start < 0 ? [] : context.slice(start, end);
  const last = unread.at(-1);
  if (!last) return { readThrough: progress.readThrough, notebook: progress.notebook, work: progress.work };
  const around = {
    before: context
      .slice(Math.max(0, start - 1), start)
      .flatMap(utterancesIn)
      .at(-1),
    after: context.slice(end).flatMap(utterancesIn),
  };
  return {
    readThrough: firstSeq(last),
    notebook: takeNotes(progress.notebook, unread.flatMap(utterancesIn), around, settings),
    work: trackWork(progress.work, unread),
  };
}

/** The result of reading a whole context in order. */
export interface Reading {
  /** The progress without the newest exchange, which may still grow. This is what a ledger keeps. */
  readonly settled: Progress;
  readonly notebook: Notebook;
  /** The notes that are worth quoting, the best first. */
  readonly ranked: readonly Note[];
  readonly work: OpenWork;
  /** The position of the end of the context. */
  readonly now: number;
}

/** Reads the exchanges of `context` that `progress` does not cover yet. */
export function readContext(progress: Progress, context: readonly DigestExchange[], settings: DigestSettings): Reading {
  const now = context.at(-1)?.position ?? 0;
  const newest = context.findLastIndex(({ kind }) => kind !== "instruction");
  const older = readUpTo(progress, context, Math.max(0, newest), settings);
  const settled = { ...older, notebook: trimNotebook(older.notebook, now, settings.room) };
  const { notebook, work } = readUpTo(settled, context, context.length, settings);
  return { settled, notebook, work, now, ranked: rankNotes(notebook.notes, now, settings.room) };
}
