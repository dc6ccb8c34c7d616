import { ThreadfoldError } from "../core/errors.js";
import { formatCount, plural, quoted } from "../core/text.js";
import { codecFor } from "../formats/codecs.js";
import type { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import type { Incoming } from "./incoming.js";
import { extendHash, type PathEnd, pathName } from "./path-hash.js";
import { pieceName, splitPieces } from "./pieces.js";
import { formatOfPlain } from "./reading.js";
import { type Erasures, type Head, type MessageRecord, type Path, tipAt } from "./records.js";
import { stampAt } from "./request-stamp.js";

/**
 * A path keeps up to this many runs inline, and moves older ones to a `runs` record. That keeps the head small, and
 * reads few.
 */
const MAX_RUNS = 16;

/** `path` with the message `seq` at its end. */
export function extendPath(draft: Draft, path: Path, seq: number, end: PathEnd): Path {
  const { runs, earlier } = path;
  const last = runs.at(-1);
  if (last?.[1] === seq - 1) return { runs: runs.with(-1, [last[0], seq]), earlier, ...end };
  if (runs.length < MAX_RUNS) return { runs: [...runs, [seq, seq]], earlier, ...end };
  return { runs: [[seq, seq]], earlier: draft.add("runs", { runs, earlier }), ...end };
}

/**
 * Writes a message, with each large value as a separate record. It blanks any pieces that the message no longer has.
 */
export function writeMessage(draft: Draft, record: MessageRecord): void {
  const { rest, pieces } = splitPieces(record.message);
  const places = pieces.length > 0 ? pieces.map(({ keys }) => keys) : undefined;
  draft.records.set(`message/${record.seq}`, encode({ ...record, pieces: places, message: rest }));
  for (const index of record.pieces?.keys() ?? []) draft.records.set(pieceName(record.seq, index), "");
  for (const [index, { value }] of pieces.entries()) draft.records.set(pieceName(record.seq, index), encode({ value }));
}

/** Adds one message after the draft's tip. Where other messages follow that tip already, it starts a new branch. */
export function addMessage(
  draft: Draft,
  content: Omit<MessageRecord, "seq" | "parent" | "branch" | "hash">,
  erasures?: Erasures,
): void {
  const { place, salt, epoch } = draft.head;
  const [seq, branch] = [draft.takeNumber("message"), place.branch ?? draft.takeNumber("branch")];
  const end = extendHash({ salt, erasures }, place.path, content);
  // An erased message has its original's hash. Marking it as erased keeps it from being mistaken for the original.
  const erased = erasures && end.hash !== extendHash({ salt }, place.path, content).hash ? epoch : undefined;
  writeMessage(draft, { seq, parent: tipAt(place), branch, hash: end.hash, erased, ...content });
  draft.records.set(pathName(end.hash), String(seq));
  draft.setPlace({ path: extendPath(draft, place.path, seq, end), branch, updatedAt: Date.now() });
}

function checkMaxMessages({ id, settings: { maxMessages }, place: { path } }: Head, added: number): void {
  if (maxMessages === undefined || path.count + added <= maxMessages) return;
  throw new ThreadfoldError(
    "thread_full",
    `The thread ${quoted(id)} holds ${formatCount(path.count)} of its ${plural(maxMessages, "message")}, so it cannot take ${formatCount(added)} more. Start a new thread, or raise maxMessages.`,
  );
}

/** Checks `messages` and adds them after the draft's tip. It throws if any is invalid, and then the draft is never stored. */
export function addMessages(
  draft: Draft,
  messages: readonly Incoming[],
  erasures: Erasures | undefined,
  resentAfter?: number,
): void {
  if (messages.length === 0) return;
  checkMaxMessages(draft.head, messages.length);
  const { settings } = draft.head;
  // The first message that shows a format settles the thread's.
  const threadFormat = settings.format ?? messages.find(({ format }) => format)?.format;
  const [now, { tip }] = [Date.now(), draft];
  for (const { message, path, at = now, pinned, metadata, fromProvider, ...incoming } of messages) {
    const format = incoming.format ?? (threadFormat && formatOfPlain(message, threadFormat));
    const isReply = codecFor(format).read(message, path).role === "assistant";
    const request = isReply ? (incoming.request ?? (draft.tip === tip ? stampAt(draft.place) : undefined)) : undefined;
    addMessage(draft, { resentAfter, request, fromProvider, pinned, at, format, metadata, message }, erasures);
  }
  draft.set({ settings: { ...settings, format: threadFormat } });
  draft.raiseVersion();
  draft.touch();
  draft.renewExpiry();
}
