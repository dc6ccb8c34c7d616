import { diffArrays } from "diff";
import type { JsonObject } from "../core/json.js";
import { isDeepEqual } from "../core/values.js";
import { renderLine } from "../formats/render.js";
import { type MessageState, makeStateLookup, unfoldedIn } from "../insight/states.js";
import { type View, viewAt } from "../insight/view.js";
import { type Branch, identityText, type MessageRecord } from "../log/index.js";
import type { AnyThread } from "../threads/index.js";
import { accessThread } from "../threads/internal.js";
import { findSnapshot } from "./snapshot.js";

/** A message as it was at one snapshot. */
export interface ComparedMessage extends MessageState {
  /** One line of about 100 characters. `thread.recall` returns the whole text. */
  readonly excerpt: string;
}

/** A message that differs between two snapshots. */
export interface MessageChange {
  /** The message in the first snapshot. */
  readonly before: ComparedMessage;
  /** The message in the second snapshot. */
  readonly after: ComparedMessage;
}

/** A setting or a metadata field that differs between two snapshots. */
export interface FieldChange {
  /** The field's name, such as `budget` or `policy.cutTo`. */
  readonly name: string;
  /** Its value in the first snapshot, or `undefined` if it was not set. */
  readonly before: unknown;
  /** Its value in the second snapshot, or `undefined` if it was not set. */
  readonly after: unknown;
}

/** What changed from the first snapshot to the second. */
export interface SnapshotDiff {
  /** The messages that only the second snapshot has. */
  readonly added: readonly ComparedMessage[];
  /** The messages that only the first snapshot has. */
  readonly removed: readonly ComparedMessage[];
  /** The messages that were replaced by another of the same role, or that are cut differently in the context. */
  readonly changed: readonly MessageChange[];
  /** The tokens of the request, by threadfold's own count. */
  readonly tokens: {
    /** At the first snapshot. */
    readonly before: number;
    /** At the second snapshot. */
    readonly after: number;
    /** `after` minus `before`. */
    readonly change: number;
  };
  /** The thread's settings that differ, such as `budget`, `policy.cutTo`, `body.tools` or `metadata.title`. */
  readonly settings: readonly FieldChange[];
  /** The fields that differ in the two snapshots' own metadata. */
  readonly metadata: readonly FieldChange[];
}

function fieldChanges(before: JsonObject = {}, after: JsonObject = {}, prefix = ""): FieldChange[] {
  const [was, is] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...was.keys(), ...is.keys()])]
    .map((key) => ({ name: prefix + key, before: was.get(key), after: is.get(key) }))
    .filter((change) => !isDeepEqual(change.before, change.after));
}

async function settingChanges(a: Branch, b: Branch): Promise<FieldChange[]> {
  const groupSettings = async ({
    log,
    head: {
      settings: { policy, metadata, ...plain },
    },
    place: { ceiling, body },
  }: Branch) => ({
    plain: { ...plain, loweredBudget: ceiling },
    policy: { ...policy },
    body: (await log.body(body))?.body,
    metadata,
  });
  const [before, after] = [await groupSettings(a), await groupSettings(b)];
  return (["plain", "policy", "body", "metadata"] as const).flatMap((group) =>
    fieldChanges(before[group], after[group], group === "plain" ? "" : `${group}.`),
  );
}

type Pair = readonly [before: MessageRecord | undefined, after: MessageRecord | undefined];

/** The diff takes time in the square of the number of edits. Past this many, messages are paired by position alone. */
const MAX_EDITS = 2000;

const zip = (olds: readonly MessageRecord[], news: readonly MessageRecord[]): Pair[] =>
  Array.from({ length: Math.max(olds.length, news.length) }, (_, at) => [olds[at], news[at]]);

/** Pairs the messages that have the same content, and pairs the ones between them by position. */
function align(before: readonly MessageRecord[], after: readonly MessageRecord[]): Pair[] {
  if (before.length === 0 || after.length === 0) return zip(before, after);
  const hunks = diffArrays(before.map(identityText), after.map(identityText), { maxEditLength: MAX_EDITS }) ?? [];
  const runs: Pair[][] = [];
  let [from, to] = [
    { old: 0, fresh: 0 },
    { old: 0, fresh: 0 },
  ];
  const pairUp = (): void => {
    runs.push(zip(before.slice(from.old, to.old), after.slice(from.fresh, to.fresh)));
    from = to;
  };
  for (const { added, removed, count } of hunks) {
    if (!added && !removed) pairUp();
    to = { old: to.old + (added ? 0 : count), fresh: to.fresh + (removed ? 0 : count) };
    if (!added && !removed) pairUp();
  }
  to = { old: before.length, fresh: after.length };
  pairUp();
  return runs.flat();
}

const isSame = (a: MessageRecord, b: MessageRecord): boolean =>
  a === b || (identityText(a) === identityText(b) && a.pinned === b.pinned && isDeepEqual(a.metadata, b.metadata));

/** Every pair that may differ. Of the messages that both have, only those in either context are read. */
async function pairMessages(a: View, b: View): Promise<Pair[]> {
  const [ofA, ofB] = [await a.branch.seqs(), await b.branch.seqs()];
  const shared = ofA.findLastIndex((seq, at) => seq === ofB[at]) + 1;
  const [inA, inB] = [unfoldedIn(a), unfoldedIn(b)];
  const visible = ofA.slice(0, shared).filter((seq) => inA.has(seq) || inB.has(seq));
  return [
    ...zip(await a.branch.read(visible), await b.branch.read(visible)),
    ...align(await a.branch.read(ofA.slice(shared)), await b.branch.read(ofB.slice(shared))),
  ];
}

async function messageChanges(a: View, b: View): Promise<Pick<SnapshotDiff, "added" | "removed" | "changed">> {
  const describer = (view: View) => {
    const findStatus = makeStateLookup(view);
    return (record: MessageRecord): ComparedMessage => {
      const message = view.branch.toMessage(record);
      return { seq: record.seq, role: message.role, ...findStatus(record.seq), excerpt: renderLine(message) };
    };
  };
  const [asInA, asInB] = [describer(a), describer(b)];
  const [added, removed]: [ComparedMessage[], ComparedMessage[]] = [[], []];
  const changed: MessageChange[] = [];
  for (const [old, fresh] of await pairMessages(a, b)) {
    const [before, after] = [old && asInA(old), fresh && asInB(fresh)];
    if (old && fresh && before && after && before.role === after.role) {
      const isCutAlike = before.state === after.state && (before.state !== "clipped" || before.tokens === after.tokens);
      if (!isCutAlike || !isSame(old, fresh)) changed.push({ before, after });
      continue;
    }
    if (before) removed.push(before);
    if (after) added.push(after);
  }
  return { added, removed, changed };
}

/**
 * Compares two snapshots of a thread, given by their ids. Returns the messages, token counts and settings that changed
 * from `a` to `b`.
 *
 * @throws {ThreadfoldError} `not_found` if the thread has no snapshot with one of the ids.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { compareSnapshots, createSnapshot } from "threadfold/snapshots";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread();
 * await thread.append({ role: "user", content: "Name a colour." });
 * await createSnapshot(thread, { id: "asked" });
 * await thread.append({ role: "assistant", content: "Teal." });
 * await createSnapshot(thread, { id: "answered" });
 *
 * const { added } = await compareSnapshots(thread, "asked", "answered");
 * console.log(added.map(({ excerpt }) => excerpt));
 * ```
 * ```text
 * [ 'Teal.' ]
 * ```
 */
export async function compareSnapshots(thread: AnyThread, a: string, b: string): Promise<SnapshotDiff> {
  return accessThread(thread).read(async (branch) => {
    const [first, second] = [await findSnapshot(branch.log, a), await findSnapshot(branch.log, b)];
    const before = await viewAt(branch.at(first.place, first.settings));
    const after = await viewAt(branch.at(second.place, second.settings));
    const [tokensBefore, tokensAfter] = [before.planned.tokens, after.planned.tokens];
    return {
      ...(await messageChanges(before, after)),
      tokens: { before: tokensBefore, after: tokensAfter, change: tokensAfter - tokensBefore },
      settings: await settingChanges(before.branch, after.branch),
      metadata: fieldChanges(first.metadata, second.metadata),
    };
  });
}
