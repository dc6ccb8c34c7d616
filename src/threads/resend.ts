import { ThreadfoldError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { Format } from "../formats/codec.js";
import { signOf } from "../formats/detect.js";
import { openRequest } from "../formats/request.js";
import { addMessages } from "./append.js";
import { chainOf, type Incoming, readBatch } from "./batch.js";
import { givenBody } from "./body.js";
import { recordsBack } from "./branch.js";
import type { Ask } from "./context.js";
import type { Draft } from "./draft.js";
import type { Log } from "./log.js";
import type { Head } from "./records.js";
import { rewindTo } from "./rewind.js";
import type { Session } from "./sessions.js";
import { changeSettings } from "./settings.js";

/**
 * Makes the live messages the same as `history`: rewinds to the first difference, and appends the rest. They are
 * matched by position, so a message that really repeats is kept. A history that only grew reads nothing from the log.
 */
async function matchHistory(log: Log, draft: Draft, history: readonly Incoming[]): Promise<void> {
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
}

/** A whole request, taken apart. */
export interface Resent {
  /** With an empty history. Absent for a bare array. */
  readonly body: JsonObject | undefined;
  readonly format: Format | undefined;
  readonly history: readonly Incoming[];
}

export function readResent(input: unknown): Resent {
  const { body, history, historyKey, codec } = openRequest(input, undefined);
  const format = signOf(body ?? history);
  const rest = body && { ...body, [historyKey]: [] };
  // Checked now, because a history that is only the end of one on a server must not replace the thread's.
  if (rest) givenBody(rest, format ?? codec.format);
  if (history.length === 0)
    throw new ThreadfoldError("invalid_input", `${historyKey} is empty. A request needs at least one message.`);
  return { body: rest, format, history: readBatch(history, format, historyKey).messages };
}

/** Stores a resent history, and says what to ask for its context. A request of another format changes the thread's. */
export async function storeResent({ log, window }: Session, resent: Resent): Promise<{ head: Head; ask: Ask }> {
  const head = await log.commit(async (draft) => {
    const format = resent.format ?? draft.head.settings.format;
    if (format !== draft.head.settings.format) await changeSettings(window, draft, { format });
    await matchHistory(
      log,
      draft,
      resent.history.map((message) => ({ ...message, format: message.format ?? format })),
    );
  });
  return { head, ask: { body: resent.body ? givenBody(resent.body, head.settings.format) : null } };
}
