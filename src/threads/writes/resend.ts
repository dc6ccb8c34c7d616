import { ThreadfoldError } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import type { Format } from "../../formats/codec.js";
import { CODECS } from "../../formats/codecs.js";
import { serves } from "../../formats/convert.js";
import { namedModel } from "../../formats/model-field.js";
import { findVendor } from "../../formats/model-names.js";
import { addMessages } from "../../log/add-messages.js";
import { adoptSettings } from "../../log/bodies.js";
import { Branch } from "../../log/branch.js";
import { findSettingsAt } from "../../log/branch-settings.js";
import { changeAside } from "../../log/change-aside.js";
import type { Draft } from "../../log/draft.js";
import { encode } from "../../log/encoding.js";
import { findSharedPath, type SharedPath } from "../../log/find-path.js";
import type { Incoming } from "../../log/incoming.js";
import { hashText, identityText, type PathEnd } from "../../log/path-hash.js";
import { changeAt, findPlace, leavePlace, moveTo, savePlace } from "../../log/places.js";
import { recogniseErasedPrompt } from "../../log/prompts.js";
import { formatOfPlain } from "../../log/reading.js";
import { type MessageRecord, newestSeq, type Settings } from "../../log/records.js";
import { retryOnConflict } from "../../log/retry-on-conflict.js";
import { keepSetup, returnToSetup } from "../../log/setups.js";
import type { RequestOptions } from "../context/request-options.js";
import type { Session } from "../sessions.js";
import { readBody, withoutErased } from "./body.js";
import type { ResentRequest } from "./resent-histories.js";
import { adoptResentReply } from "./resent-reply.js";
import { opensWithReply, withResentStamp } from "./stamp-reply.js";
import { changePrompts } from "./system-prompt.js";

/** What an adapter or the proxy adds to a request that it resends. */
export interface ResendOptions {
  /** Settings for the request's branch. */
  readonly settings?: Settings;
  /** Returns the part of the body that may be stored. Default: all of it. */
  storable?(body: JsonObject): JsonObject;
  /** Returns the metadata for a new message, given its index in the history. */
  metadataAt?(index: number): JsonObject | undefined;
  /**
   * Whether a message must stay on the current branch. A history that lacks one is a branch that does not become
   * current.
   */
  isSaved?(record: MessageRecord, current: Branch): boolean;
  /**
   * Called when the current branch diverges from the history after the first `shared` messages. Returns the history to
   * use instead.
   */
  amend?(current: Branch, history: readonly Incoming[], shared: number): Promise<readonly Incoming[]>;
  /**
   * The request retries one that the provider rejected, so it must not displace a newer request's branch as the current
   * one.
   */
  readonly isRetry?: boolean;
  /** The request is not a turn of the conversation, so its branch does not become the current one. */
  readonly isSideCall?: boolean;
  /** The client does its own compaction, so the histories that it sent before stay part of the conversation. */
  readonly clientRestarts?: boolean;
  readonly fallbackBudget?: RequestOptions["fallbackBudget"];
  /**
   * Called before the history is stored, and again before it is fitted. It throws if nobody is waiting for the result
   * any more.
   */
  checkWanted?(): void;
}

/** If a request's format is ambiguous, prefers the branch's format when the request is valid in it. */
function chooseFormat(
  { body, format, likelyFormat, messages }: ResentRequest,
  ours: Format | undefined,
): Format | undefined {
  if (format || !ours) return format;
  const model = namedModel(body);
  const suitsBody =
    !body || (CODECS[ours].history(body).messages !== undefined && (!findVendor(model) || serves(CODECS[ours], model)));
  return suitsBody && messages.slice(0, 1).every(({ message }) => formatOfPlain(message, ours) === ours)
    ? ours
    : likelyFormat;
}

/** Whether `branch` has a saved message that `other` lacks. */
async function hasOwnSaved(
  branch: Branch,
  other: Branch,
  isSaved: NonNullable<ResendOptions["isSaved"]>,
): Promise<boolean> {
  if (await other.has(branch.tip)) return false;
  for await (const record of branch.recordsBack()) {
    if (await other.has(record.seq)) break;
    if (isSaved(record, branch)) return true;
  }
  return false;
}

/** How many messages of a history the current branch has. The thread has `shared` of them on one branch or another. */
async function countOnCurrent(current: Branch, paths: readonly PathEnd[], shared: SharedPath): Promise<number> {
  if (shared.seq === 0 || (await current.has(shared.seq))) return shared.count;
  const seqs = await current.seqs({}, shared.count);
  let count = seqs.length;
  for await (const { hash } of current.recordsBack(seqs.at(-1))) {
    if (hash === paths[count - 1]?.hash) break;
    count--;
  }
  return count;
}

/** Finds the longest start of a history that the thread has, once `amend` is done with it. */
async function matchHistory(
  current: Branch,
  given: ResentRequest,
  hash: (request: ResentRequest) => readonly PathEnd[],
  amend: ResendOptions["amend"],
) {
  const match = async (resent: ResentRequest) => {
    const paths = hash(resent);
    return { resent, paths, shared: await findSharedPath(current, paths) };
  };
  const first = await match(given);
  const count = amend ? await countOnCurrent(current, first.paths, first.shared) : current.count;
  const messages = amend && count < current.count ? await amend(current, given.messages, count) : given.messages;
  return messages === given.messages ? first : match({ ...given, messages });
}

/**
 * Finds the longest start of a resent history that the thread has, and adds the rest there. Messages are matched by
 * position, so one that really repeats is kept. Returns its branch, and the options for its request.
 */
export async function storeResent(
  session: Session,
  given: ResentRequest,
  {
    settings,
    storable,
    metadataAt,
    isSaved,
    amend,
    isRetry,
    isSideCall,
    clientRestarts,
    fallbackBudget,
  }: ResendOptions,
): Promise<{ branch: Branch; options: RequestOptions; findIndex(seq: number): number }> {
  const { log, histories } = session;
  const store = async (draft: Draft) => {
    if (clientRestarts) draft.set({ clientRestarts });
    const current = new Branch(log, draft.head);
    const { salt } = draft.head;
    const erasures = await log.erasures(draft.head);
    const hash = (request: ResentRequest) =>
      histories.hash(request, chooseFormat(request, draft.head.settings.format), { salt, erasures });
    const { resent, paths, shared } = await matchHistory(current, given, hash, amend);
    const history = { ...resent, format: chooseFormat(resent, draft.head.settings.format), paths, shared };
    if (await adoptResentReply(current, draft, history)) return undefined;
    const found = await findPlace(current, shared.seq);
    const format = chooseFormat(resent, findSettingsAt(draft.head, found).format);
    // The body is checked first, because a history that is only the end of one on a server must not replace the
    // thread's.
    const body = resent.body
      ? await withoutErased(current, readBody(resent.body, format, storable?.(resent.body)))
      : null;
    if (resent.messages.length === 0)
      throw new ThreadfoldError("invalid_input", "The history is empty. A request needs at least one message.");
    const promptLength = paths.at(-1)?.promptLength ?? 0;
    const readFrom = (from: number, to?: number) =>
      resent.messages.slice(from, to).map((one, at) => ({
        ...one,
        format: one.format ?? format,
        metadata: one.metadata ?? metadataAt?.(from + at),
      }));
    const prompts = await Promise.all(
      readFrom(0, promptLength).map((one) => recogniseErasedPrompt(log, draft.head, one)),
    );
    const added = [...prompts.slice(shared.count), ...readFrom(Math.max(shared.count, promptLength))];
    const setup = hashText(salt, encode({ prompts: prompts.map(identityText), body: body?.text, settings }));
    const isAnswered = opensWithReply(added);

    const extend = async () => {
      const start = (await returnToSetup(log, draft, { setup, entered: found, isAnswered })) ?? found;
      const wanted = { ...findSettingsAt(current.head, start), ...settings, format };
      if (added.length > 0) savePlace(draft, { updates: start.updates, lastSeq: newestSeq(draft.head) + added.length });
      else if (draft.place.setup !== setup) keepSetup(draft, start);
      if (draft.place.setup !== setup) draft.setPlace({ setup });
      await adoptSettings(log, draft, wanted);
      await changePrompts(log, draft, prompts);
      addMessages(draft, withResentStamp(session, draft.place, shared.seq, added), erasures, shared.seq);
      return { resent, body, prompts, head: draft.head };
    };
    if (isSideCall && draft.tip > 0) return changeAside(log, draft, shared.seq, added.length > 0, extend);
    const mustStay = isRetry ? () => true : isSaved;
    const other = current.at(found.place);
    const lacksSome = mustStay && (await hasOwnSaved(current, other, mustStay));
    // Nor may it bring back saved messages that have been removed.
    const bringsSome = isSaved && !lacksSome && (await hasOwnSaved(other, current, isSaved));
    if (!lacksSome && !bringsSome) {
      moveTo(draft, found);
      return extend();
    }
    return changeAt(log, draft, shared.seq, () => extend().finally(() => leavePlace(draft)));
  };
  const { resent, body, prompts, head } = await retryOnConflict(log.id, () => log.commit(store));
  const branch = new Branch(log, head);
  const findIndex = await branch.indexFinder();
  const spelling = (seq: number) => {
    const index = findIndex(seq);
    return (prompts[index] ?? resent.messages[index])?.message;
  };
  return { branch, options: { body, resent: spelling, fallbackBudget }, findIndex };
}
