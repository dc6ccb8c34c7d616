// An older copy of a turn looks just like an edit or a regeneration of it. To tell them apart, a mark is stored for
// each version of a turn that is replaced.
import * as z from "zod";
import type { JsonObject } from "../../core/json.js";
import { type Branch, type Draft, encode, hashText } from "../../log/index.js";
import { isAnswered, listReplies, nameVersion, splitTurns, type Turn } from "./chat-turns.js";

const MARK = z.object({
  /** A hash of its reply's id. Absent where the server gave it none. */
  reply: z.string().optional(),
  /** The turn was removed only because an earlier turn was redone, perhaps by a tab that had never seen it. */
  wasCut: z.boolean(),
});

const markName = ({ head }: Branch, turn: Turn): string => `replaced/${hashText(head.salt, nameVersion(turn))}`;

/** The turn as it was before it had a reply. */
const asked = (turn: Turn): Turn => ({ ...turn, items: turn.items.slice(0, 1) });

function hashReplyId({ head }: Branch, turn: Turn): string | undefined {
  const id = listReplies(turn).at(-1)?.id;
  return id ? hashText(head.salt, String(id)) : undefined;
}

/** Returns the answered turns of `items` that `others` does not have in the same version. */
function findOwnTurns(items: readonly JsonObject[], others: readonly JsonObject[]): Turn[] {
  const shared = new Set(splitTurns(others).map(nameVersion));
  return splitTurns(items).filter((turn) => isAnswered(turn) && !shared.has(nameVersion(turn)));
}

/** Marks the turns that `saved` has and `items` lacks. A turn that was removed `onPurpose` never comes back. */
export function markReplaced(
  current: Branch,
  draft: Draft,
  saved: readonly JsonObject[],
  items: readonly JsonObject[],
  onPurpose: boolean,
): void {
  const keys = new Set(splitTurns(items).map(({ key }) => key));
  for (const turn of findOwnTurns(saved, items)) {
    const mark = encode({ reply: hashReplyId(current, turn), wasCut: !onPurpose && !keys.has(turn.key) });
    for (const version of [turn, asked(turn)]) draft.records.set(markName(current, version), mark);
  }
}

/** The keys of the turns that `copy` has in a version which has been replaced. */
export async function findOutdated(
  current: Branch,
  copy: readonly JsonObject[],
  saved: readonly JsonObject[],
): Promise<Set<string>> {
  const [turns, lastKey] = [findOwnTurns(copy, saved), splitTurns(copy).at(-1)?.key];
  const marks = await current.log.cached(
    turns.map((turn) => markName(current, turn)),
    MARK,
  );
  const marked = turns.flatMap((turn, at) => {
    const [mark, reply] = [marks[at], hashReplyId(current, turn)];
    // A regeneration may say what an earlier reply said, but under a new id, or with none yet.
    const isNewReply = turn.key === lastKey && (reply === undefined || (mark?.reply ?? reply) !== reply);
    return mark && !isNewReply ? { key: turn.key, ...mark } : [];
  });
  // A tab that goes on from turns which were cut brings them back.
  const goesOn = !marked.some(({ key }) => key === lastKey);
  return new Set(marked.filter(({ wasCut }) => !(wasCut && goesOn)).map(({ key }) => key));
}

/** Whether this message of the user's was part of the saved chat, in a turn that has since been replaced. */
export async function wasAskedBefore(current: Branch, turn: Turn): Promise<boolean> {
  return (await current.log.texts([markName(current, asked(turn))]))[0] !== undefined;
}
