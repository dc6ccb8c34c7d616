import { ThreadfoldError } from "../../core/errors.js";
import { type JsonObject, stringOf } from "../../core/json.js";
import type { Format } from "../../formats/codec.js";
import { CODECS } from "../../formats/codecs.js";
import { serves } from "../../formats/convert.js";
import { signOf } from "../../formats/detect.js";
import { vendorOf } from "../../formats/model-names.js";
import { openRequest } from "../../formats/request.js";
import type { Ask } from "../context/brief.js";
import { recordsBack } from "../log/branch.js";
import type { Draft } from "../log/draft.js";
import type { Log } from "../log/log.js";
import { formatOfPlain } from "../log/reading.js";
import type { Head } from "../log/records.js";
import type { Session } from "../sessions.js";
import { addMessages } from "./append.js";
import { chainOf, type Incoming, readBatch } from "./batch.js";
import { givenBody } from "./body.js";
import { rewindTo } from "./rewind.js";
import { changeSettings } from "./settings.js";

/**
 * Makes the live messages the same as `history`: rewinds to the first difference, and appends the rest. They are
 * matched by position, so a message that really repeats is kept. A history that only grew reads nothing from the log.
 * It gives each message as the caller spelt it this time, so that cache markers are sent where they now stand.
 */
async function matchHistory(log: Log, draft: Draft, history: readonly Incoming[]): Promise<Ask["spellings"]> {
  const chains = [""];
  for (const { message, format } of history) chains.push(chainOf(chains.at(-1) ?? "", message, format));
  let shared = draft.head.branch.count;
  if (chains[shared] !== draft.head.branch.chain) {
    let lastShared = 0;
    for await (const { seq, chain } of recordsBack(log, draft.head)) {
      if (chains[shared] === chain) lastShared = seq;
      if (lastShared > 0) break;
      shared--;
    }
    await rewindTo(log, draft, lastShared);
  }
  addMessages(draft, history.slice(shared));
  return new Map(history.map(({ message }, at) => [chains[at + 1] ?? "", message]));
}

/** A whole request, taken apart. */
export interface Resent {
  /** With an empty history. Absent for a bare array. */
  readonly body: JsonObject | undefined;
  /** Absent where it could be several. */
  readonly format: Format | undefined;
  readonly likelyFormat: Format;
  readonly history: readonly Incoming[];
}

export function readResent(input: unknown): Resent {
  const { body, history, historyKey, codec } = openRequest(input, undefined);
  const format = signOf(body ?? history);
  return {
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
    const body = resent.body ? givenBody(resent.body, format) : null;
    if (resent.history.length === 0)
      throw new ThreadfoldError("invalid_input", "The history is empty. A request needs at least one message.");
    if (format !== draft.head.settings.format) await changeSettings(window, draft, { format });
    const history = resent.history.map((message) => ({ ...message, format: message.format ?? format }));
    ask = { body, spellings: await matchHistory(log, draft, history) };
  });
  return { head, ask };
}
