// A place is a message of the tree, with the decisions that apply there (see schemas/place.ts). The head holds the
// current place. Any other place was saved when the thread left it, or is derived from a branch that passes through it.
import { ignoreDamage } from "../core/errors.js";
import { adoptSettings } from "./bodies.js";
import { Branch } from "./branch.js";
import { findSettingsAt, pickBranchSettings } from "./branch-settings.js";
import type { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import type { Log } from "./log.js";
import {
  BRANCH,
  EMPTY_PATH,
  type Head,
  newestSeq,
  type Path,
  type Place,
  SAVED_PLACE,
  type SavedPlace,
  tipAt,
} from "./records.js";

export const asSaved = (head: Head): SavedPlace => ({
  place: head.place,
  settings: pickBranchSettings(head.settings),
  updates: head.counts.update ?? 0,
  lastSeq: newestSeq(head),
});

/** Saves the draft's place before it is left. A `lastSeq` counts any messages that are about to follow it. */
export function savePlace(draft: Draft, more?: Partial<SavedPlace>): void {
  if (draft.tip > 0) draft.records.set(`place/${draft.tip}`, encode({ ...asSaved(draft.head), ...more }));
}

/** Saves the draft's place, and that its branch ends there. */
export function leavePlace(draft: Draft, more?: Partial<SavedPlace>): void {
  const { branch, path, updatedAt } = draft.place;
  savePlace(draft, more);
  if (branch) draft.records.set(`branch/${branch}`, encode({ tip: draft.tip, count: path.count, updatedAt }));
}

/** Puts the draft at `saved`, under the settings that it was saved with. */
export function enterPlace(draft: Draft, { place, settings }: SavedPlace): void {
  draft.set({ place, settings: { ...draft.head.settings, ...pickBranchSettings(settings) } });
}

/** The end of a branch that passes through `seq`: the current one if it does, and otherwise the one that it was added to. */
export async function findBranchEnd(current: Branch, seq: number): Promise<SavedPlace> {
  const { log, head } = current;
  if (await current.has(seq)) return asSaved(head);
  const { branch } = await log.readOne("message", seq);
  const { tip } = await log.required(`branch/${branch}`, BRANCH);
  return log.required(`place/${tip}`, SAVED_PLACE);
}

/**
 * The place that was saved at `seq`. It is ignored if `child` was appended after the save, because it may then be
 * outdated.
 */
async function readIfLeftFor(log: Log, seq: number, child: number): Promise<SavedPlace | undefined> {
  const saved = await log.named(`place/${seq}`, SAVED_PLACE);
  return saved && saved.lastSeq >= child ? saved : undefined;
}

export async function cutPath({ log, place }: Branch, seq: number): Promise<Path> {
  let { count } = place.path;
  for await (const { runs, earlier } of log.runsBack(place.path)) {
    for (const [from, to] of runs) count -= Math.max(0, to - Math.max(from - 1, seq));
    const kept = runs.filter(([from]) => from <= seq);
    const last = kept.pop();
    if (!last) continue;
    const { hash } = await log.readOne("message", seq);
    return {
      runs: [...kept, [last[0], seq]],
      earlier,
      count,
      promptLength: Math.min(count, place.path.promptLength),
      hash,
    };
  }
  return EMPTY_PATH;
}

/** What was saved just before the resent history that brought `seq`, if one did. */
export async function readBeforeResend(log: Log, seq: number): Promise<SavedPlace | undefined> {
  // A rewind is the way past a damaged message.
  const record = await log.readOne("message", seq).catch(ignoreDamage);
  return record?.resentAfter ? log.named(`place/${record.resentAfter}`, SAVED_PLACE) : undefined;
}

/**
 * The newest checkpoint of `branch` that covers nothing after `seq`. If a later request with less room compacted the
 * messages of `start` again, that request's checkpoints do not apply, and the checkpoint of `start` is returned.
 */
async function findCheckpoint(branch: Branch, seq: number, start?: Place): Promise<number | undefined> {
  let found: number | undefined;
  for await (const { number, through } of branch.checkpointsBack()) {
    if (start && number === start.checkpoint) break;
    if (start && through <= tipAt(start)) return start.checkpoint;
    if (through <= seq) found ??= number;
    if (found && !start) break;
  }
  return found ?? start?.checkpoint;
}

/** The place at `seq` of `branch`, with the decisions that `start` had, or else those of its end that still hold there. */
export async function cutPlace(branch: Branch, seq: number, start?: Place): Promise<Place> {
  const from = start ?? branch.place;
  const [path, checkpoint] = [await cutPath(branch, seq), await findCheckpoint(branch, seq, start)];
  const { usage } = from;
  const holds = usage && usage.seq <= seq && checkpoint === from.checkpoint;
  return {
    path,
    updatedAt: Date.now(),
    prompts: from.prompts && Object.fromEntries(Object.entries(from.prompts).filter(([key]) => Number(key) <= seq)),
    body: from.body ?? branch.place.body,
    setup: from.setup,
    checkpoint,
    recall: from.recall,
    summary: (await branch.summary(seq))?.number,
    archived: branch.place.archived,
    usage: holds ? { ...usage, reply: usage.seq < seq ? usage.reply : undefined } : undefined,
    ceiling: from.ceiling,
    thinking: path.count > path.promptLength ? from.thinking : undefined,
  };
}

/** The place at the message `seq` of any branch, or with 0 the start of a new history. */
export async function findPlace(current: Branch, seq: number): Promise<SavedPlace> {
  const { log, head, place } = current;
  if (seq === current.tip) return asSaved(head);
  if (seq === 0)
    return {
      ...asSaved(head),
      place: { path: EMPTY_PATH, updatedAt: Date.now(), body: place.body, ceiling: place.ceiling },
    };
  const end = await findBranchEnd(current, seq);
  const branch = current.at(end.place);
  const [child] = await branch.seqs({ after: seq }, 1);
  if (child === undefined) return end;

  const saved = await readIfLeftFor(log, seq, child);
  if (saved) {
    // A summary and the daily log may have caught up with these messages since.
    const summary = Math.max(saved.place.summary ?? 0, (await branch.summary(seq))?.number ?? 0) || undefined;
    return { ...saved, place: { ...saved.place, branch: undefined, summary, archived: end.place.archived } };
  }
  const start = await readBeforeResend(log, child);
  return { ...(start ?? end), place: await cutPlace(branch, seq, start?.place) };
}

/**
 * Where the history of a request that ended at `seq` stands now. If messages were only appended to it, that is the
 * current tip. If another history was resent or the thread was rewound, it is still `seq`.
 */
export async function followRequest(current: Branch, seq: number): Promise<number> {
  if (seq === current.tip || (seq > 0 && !(await current.has(seq)))) return seq;
  const [child = 0] = await current.seqs({ after: seq }, 1);
  const isLeft = (await readIfLeftFor(current.log, seq, child)) ?? (await readBeforeResend(current.log, child));
  return isLeft ? seq : current.tip;
}

/** The branch that ends at `seq`, under the thread's settings. */
export const branchAt = async (current: Branch, seq: number): Promise<Branch> =>
  current.at((await findPlace(current, seq)).place);

/** The branch of the request that ended at `seq`, and with none the current one. */
export async function findRequestBranch(current: Branch, seq = current.tip): Promise<Branch> {
  const tip = await followRequest(current, seq);
  if (tip === current.tip) return current;
  const found = await findPlace(current, tip);
  return current.at(found.place, findSettingsAt(current.head, found));
}

/**
 * Makes `found` the current place, with the settings that it was saved with. The caller must then adopt the current
 * settings.
 */
export function moveTo(draft: Draft, found: SavedPlace): void {
  if (tipAt(found.place) === draft.tip) return;
  leavePlace(draft);
  enterPlace(draft, found);
  draft.raiseVersion();
  draft.touch();
}

/**
 * `moveTo` for a caller that sends no body. If the whole thread was given a newer body meanwhile, that body applies.
 */
export async function rewindTo(log: Log, draft: Draft, seq: number): Promise<void> {
  if (seq === draft.tip) return;
  const found = await findPlace(new Branch(log, draft.head), seq);
  const [settings, { sharedBody = 0 }] = [findSettingsAt(draft.head, found), draft.head];
  moveTo(draft, found);
  const { body = 0, usage } = draft.place;
  // The reply that was counted is not the one that will follow.
  draft.setPlace({ recovery: undefined, usage: usage?.seq === seq ? { ...usage, reply: undefined } : usage });
  if (sharedBody > body) draft.setPlace({ body: sharedBody, usage: undefined });
  await adoptSettings(log, draft, settings);
}

/** Makes `place`, which was copied at some earlier time, the current one. */
export async function restorePlace(current: Branch, draft: Draft, place: Place): Promise<void> {
  const tip = tipAt(place);
  const end = tip > 0 ? (await findBranchEnd(current, tip)).place : undefined;
  leavePlace(draft);
  draft.set({
    place: { ...place, branch: end && tipAt(end) === tip ? end.branch : undefined, recovery: undefined },
    sharedBody: undefined,
    updated: undefined,
  });
  draft.raiseVersion();
  draft.touch();
}

/** Runs `change` with the draft at `seq`, on whichever branch that is. The current branch stays the current one. */
export async function changeAt<T>(
  log: Log,
  draft: Draft,
  seq: number,
  change: (entered: SavedPlace) => T | Promise<T>,
): Promise<T> {
  if (seq === draft.tip) return change(asSaved(draft.head));
  const { place, settings } = draft.head;
  const found = await findPlace(new Branch(log, draft.head), seq);
  enterPlace(draft, found);
  const result = await change(found);
  if (draft.place !== found.place) leavePlace(draft, { updates: found.updates });
  draft.set({ place, settings });
  return result;
}

/** `changeAt` for what was learnt from the request that ended at `seq`. */
export async function changeForRequest<T>(
  log: Log,
  draft: Draft,
  seq: number,
  change: () => T | Promise<T>,
): Promise<T> {
  return changeAt(log, draft, await followRequest(new Branch(log, draft.head), seq), change);
}
