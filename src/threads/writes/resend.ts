import { ThreadfoldError } from "../../core/errors.js";
import { type JsonObject, objectOf, stringOf } from "../../core/json.js";
import { sameValue } from "../../core/values.js";
import type { Format } from "../../formats/codec.js";
import { CODECS } from "../../formats/codecs.js";
import { serves } from "../../formats/convert.js";
import { signOf } from "../../formats/detect.js";
import { vendorOf } from "../../formats/model-names.js";
import { openRequest } from "../../formats/request.js";
import type { Ask } from "../context/brief.js";
import { liveRuns, recordsBack, seqsOf } from "../log/branch.js";
import type { Draft } from "../log/draft.js";
import type { Log } from "../log/log.js";
import { formatOfPlain } from "../log/reading.js";
import type { Head, MessageRecord, Settings } from "../log/records.js";
import type { Session } from "../sessions.js";
import { addMessages } from "./add-messages.js";
import { chainOf, type Incoming, readBatch } from "./batch.js";
import { givenBody } from "./body.js";
import { rewindTo } from "./rewind.js";
import { changeSettings } from "./settings.js";

/**
 * Makes the live messages the same as `history`: rewinds to the first difference, and appends the rest. They are
 * matched by position, so a message that really repeats is kept. A history that only grew reads nothing from the log.
 * It gives each message as the caller spelt it this time, so that cache markers are sent where they now stand.
 */
async function matchHistory(log: Log, draft: Draft, resent: Resent): Promise<Ask["spellings"]> {
  const { history, metadataAt, checkAbandoned } = resent;
  const chains = [""];
  for (const { message, format } of history) chains.push(chainOf(chains.at(-1) ?? "", message, format));
  let shared = draft.head.branch.count;
  if (chains[shared] !== draft.head.branch.chain) {
    let lastShared = 0;
    for await (const record of recordsBack(log, draft.head)) {
      if (chains[shared] === record.chain) lastShared = record.seq;
      if (lastShared > 0) break;
      checkAbandoned?.(record);
      shared--;
    }
    await rewindTo(log, draft, lastShared);
  }
  const added = history.slice(shared).map((message, at) => ({ ...message, metadata: metadataAt?.(shared + at) }));
  addMessages(draft, added);
  return new Map(history.map(({ message }, at) => [chains[at + 1] ?? "", message]));
}

/** What an adapter or the proxy adds to a request that it resends. */
export interface Resending {
  /** Default: detected. */
  readonly format?: Format;
  /** The thread takes these, where its own differ. */
  readonly settings?: Settings;
  /** Gives the part of the body that may be stored. Default: all of it. */
  storable?(body: JsonObject): JsonObject;
  /** Is asked about each message that is new, by its index in the history. */
  metadataAt?(index: number): JsonObject | undefined;
  /** Is shown each message that would be abandoned. If it throws, nothing is stored. */
  checkAbandoned?(record: MessageRecord): void;
}

/** A whole request, taken apart. */
export interface Resent extends Resending {
  /** With an empty history. Absent for a bare array. */
  readonly body: JsonObject | undefined;
  /** Absent where it could be several. */
  readonly format: Format | undefined;
  readonly likelyFormat: Format;
  readonly history: readonly Incoming[];
}

export function readResent(input: unknown, resending: Resending = {}): Resent {
  const { body, history, historyKey, codec } = openRequest(input, resending.format);
  const format = resending.format ?? signOf(body ?? history);
  return {
    ...resending,
    body: body && { ...body, [historyKey]: [] },
    format,
    likelyFormat: codec.format,
    history: readBatch(history, format, historyKey).messages,
  };
}

/** A request that could be of several formats is of the thread's, if it can be. */
function formatOf({ body, format, likelyFormat, history }: Resent, ours: Format | undefined): Format | undefined {
  if (format || !ours) return format;
  const model = stringOf(body?.model);
  const suitsBody =
    !body || (CODECS[ours].history(body).messages !== undefined && (!vendorOf(model) || serves(CODECS[ours], model)));
  return suitsBody && history.slice(0, 1).every(({ message }) => formatOfPlain(message, ours) === ours)
    ? ours
    : likelyFormat;
}

/** Stores a resent history, and says what to ask for its context. A request of another format changes the thread's. */
export async function storeResent({ log, window }: Session, resent: Resent): Promise<{ head: Head; ask: Ask }> {
  let ask: Ask = {};
  const head = await log.commit(async (draft) => {
    const format = formatOf(resent, draft.head.settings.format);
    // The body is checked first, because a history that is only the end of one on a server must not replace the thread's.
    const body = resent.body ? givenBody(resent.body, format, resent.storable?.(resent.body)) : null;
    if (resent.history.length === 0)
      throw new ThreadfoldError("invalid_input", "The history is empty. A request needs at least one message.");
    const changes = Object.entries({ ...resent.settings, format }).filter(
      ([key, value]) => !sameValue(value, objectOf(draft.head.settings)[key]),
    );
    if (changes.length > 0) await changeSettings(window, draft, Object.fromEntries(changes));
    const history = resent.history.map((message) => ({ ...message, format: message.format ?? format }));
    ask = { body, spellings: await matchHistory(log, draft, { ...resent, history }) };
  });
  return { head, ask };
}

/** The position from 1 of each of `seqs` among the live messages, or 0. Before any rewind that is the seq itself. */
export async function positionsOf(log: Log, head: Head, seqs: readonly number[]): Promise<readonly number[]> {
  if (head.branch.from === 1) return seqs;
  const positions = new Map(seqsOf(await liveRuns(log, head)).map((seq, at) => [seq, at + 1]));
  return seqs.map((seq) => positions.get(seq) ?? 0);
}
