// A request's setup is its system messages, body and settings. Two requests can share a history and differ in setup,
// such as two subagents with the same task, or a judge that reads the chat. Each setup keeps its own decisions until
// its history grows.
import { adoptSettings } from "./bodies.js";
import { Branch } from "./branch.js";
import { findSettingsAt } from "./branch-settings.js";
import type { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import type { Log } from "./log.js";
import { asSaved, changeAt, enterPlace, followRequest, readBeforeResend } from "./places.js";
import { type RequestStamp, SAVED_PLACE, type SavedPlace, tipAt } from "./records.js";

/** Names a request that was built from a resent history, for the reply, usage or error that follows it. */
export interface RequestId {
  /** The seq of the request's last message. */
  readonly seq: number;
  readonly setup?: string;
  readonly stamp?: RequestStamp;
}

const setupName = (seq: number, setup: string): string => `place/${seq}/${setup}`;

/**
 * Saves the draft's place under its setup, before a request with another setup changes it. The argument is the place as
 * it was entered.
 */
export function keepSetup(draft: Draft, { updates }: SavedPlace): void {
  const { setup } = draft.place;
  if (setup) draft.records.set(setupName(draft.tip, setup), encode({ ...asSaved(draft.head), updates }));
}

/** What `setup` had decided before a request with another one brought the messages that end at `tip`. */
async function findBeforeOther(log: Log, tip: number, setup: string): Promise<SavedPlace | undefined> {
  const before = await readBeforeResend(log, tip);
  if (!before || before.place.setup === setup) return before;
  return log.named(setupName(tipAt(before.place), setup), SAVED_PLACE);
}

interface ReturnOptions {
  readonly setup: string | undefined;
  readonly entered: SavedPlace;
  /**
   * True if a reply comes next. The decisions from before another setup's request then don't apply, because the
   * reply and its thinking came from that request.
   */
  readonly isAnswered: boolean;
}

/**
 * Restores the decisions that `setup` had at the draft's place, if another setup has replaced them, and returns them.
 */
export async function returnToSetup(
  log: Log,
  draft: Draft,
  { setup, entered, isAnswered }: ReturnOptions,
): Promise<SavedPlace | undefined> {
  const { tip, place } = draft;
  if (!setup || !place.setup || setup === place.setup) return undefined;
  const saved =
    (await log.named(setupName(tip, setup), SAVED_PLACE)) ??
    (isAnswered ? undefined : await findBeforeOther(log, tip, setup));
  if (!saved) return undefined;
  keepSetup(draft, entered);
  const { path, branch, updatedAt, summary, archived } = place;
  enterPlace(draft, { ...saved, place: { ...saved.place, path, branch, updatedAt, summary, archived } });
  return saved;
}

/** `changeAt`, under the decisions of the request's own setup. */
export function changeAtRequest<T>(
  log: Log,
  draft: Draft,
  { seq, setup }: RequestId,
  change: (entered: SavedPlace) => T | Promise<T>,
): Promise<T> {
  return changeAt(log, draft, seq, async (entered) => {
    const saved = await returnToSetup(log, draft, { setup, entered, isAnswered: true });
    if (saved) await adoptSettings(log, draft, findSettingsAt(draft.head, saved));
    return change(entered);
  });
}

/** `changeAtRequest`, after any messages that have been appended to the request's history. With no request, at the tip. */
export async function changeAfterRequest<T>(
  log: Log,
  draft: Draft,
  request: RequestId | undefined,
  change: (entered: SavedPlace) => T | Promise<T>,
): Promise<T> {
  if (!request) return change(asSaved(draft.head));
  const seq = await followRequest(new Branch(log, draft.head), request.seq);
  return changeAtRequest(log, draft, { ...request, seq }, change);
}
