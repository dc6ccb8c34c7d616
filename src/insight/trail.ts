import type { PlanState } from "../compaction/state.js";
import { rangeHandle } from "../core/handles.js";
import { formatCount } from "../core/text.js";
import type { Branch, CheckpointRecord } from "../log/index.js";
import type { Checkpoint } from "../request/checkpoint-record.js";
import type { CompactionCause } from "../threads/index.js";

/** One thing that a compaction cut. */
export interface CutEntry {
  /** Whether it was shortened (`"clip"`), replaced with a stub (`"prune"`), or taken out (`"fold"`). */
  readonly kind: "clip" | "prune" | "fold";
  /** The message, part or range that was cut. */
  readonly handle: string;
  /** Why it was cut. */
  readonly reason: string;
}

/** One compaction in a thread's audit trail. */
export interface CompactionEntry {
  /** The compaction's position in the trail, from 1. */
  readonly number: number;
  /** When it was made. Absent if it is only due, in which case the next `context()` will make it. */
  readonly at?: Date;
  /** Why it was made. */
  readonly cause: CompactionCause;
  /** The seq of the newest message at that time. */
  readonly seq: number;
  /** The history's tokens before the compaction, without the system prompt and tools. */
  readonly tokensBefore: number;
  /** The history's tokens after the compaction. */
  readonly tokensAfter: number;
  /** What it cut, not counting what earlier compactions had already cut. */
  readonly cuts: readonly CutEntry[];
}

/** Everything that has been cut so far. */
interface Cuts {
  readonly folded: Checkpoint["folded"] | PlanState["folded"];
  readonly edits: readonly CutEntry[];
}

const cutsInCheckpoint = (checkpoint: Checkpoint | undefined): Cuts => ({
  folded: checkpoint?.folded ?? [],
  edits: checkpoint?.slots.flatMap(({ cuts = [] }) => cuts) ?? [],
});

export const cutsInState = ({ folded, slots }: PlanState): Cuts => ({
  folded,
  edits: slots.flatMap(({ cuts }) => [...new Set(cuts.values())]),
});

/** Folded ranges only ever grow and merge, so each old range lies within a new one. */
function newlyFolded(before: Cuts["folded"], after: Cuts["folded"]): string[] {
  return after.flatMap(({ from, to }) => {
    const inside = before.filter((old) => from <= old.from && old.to <= to);
    const starts = [from, ...inside.map((old) => old.to + 1)];
    const ends = [...inside.map((old) => old.from - 1), to];
    return starts.flatMap((start, at) => (start <= (ends[at] ?? 0) ? rangeHandle(start, ends[at] ?? 0) : []));
  });
}

export function cutsBetween(before: Cuts, after: Cuts, reasonToFold: string): CutEntry[] {
  const keyOf = ({ kind, handle, reason }: CutEntry): string => `${kind} ${handle} ${reason}`;
  const known = new Set(before.edits.map(keyOf));
  return [
    ...newlyFolded(before.folded, after.folded).map(
      (handle) => ({ kind: "fold", handle, reason: reasonToFold }) as const,
    ),
    ...after.edits
      .filter((cut) => !known.has(keyOf(cut)))
      .map(({ kind, handle, reason }) => ({ kind, handle, reason })),
  ];
}

type Circumstances = Pick<Checkpoint, "cause" | "tokensBefore" | "room">;

export function reasonToFold({ cause, tokensBefore, room }: Circumstances): string {
  if (cause === "cleanup") return "older than cleanUp's maxAgeHours";
  if (cause !== "overflow") return `compact was asked to ${cause}`;
  return tokensBefore > room
    ? `the history took ${formatCount(tokensBefore)} tokens, and the room was ${formatCount(room)}`
    : "the request was over the provider's limit on images or bytes";
}

/** Describes what `checkpoint` changed since the previous one. The caller adds the time. */
export function toEntry(previous: Checkpoint | undefined, checkpoint: Checkpoint): CompactionEntry {
  const { compactions: number, cause, through: seq, tokensBefore, tokensAfter } = checkpoint;
  const cuts = cutsBetween(cutsInCheckpoint(previous), cutsInCheckpoint(checkpoint), reasonToFold(checkpoint));
  return { number, cause, seq, tokensBefore, tokensAfter, cuts };
}

/** The compactions that led to the thread's context, newest first. One that a rewind undid is not among them. */
async function* trailBack(branch: Branch): AsyncGenerator<CompactionEntry> {
  let newer: CheckpointRecord | undefined;
  for await (const older of branch.checkpointsBack()) {
    if (newer) yield { ...toEntry(older, newer), at: new Date(newer.at) };
    newer = older;
  }
  if (newer) yield { ...toEntry(undefined, newer), at: new Date(newer.at) };
}

/**
 * Returns the stored compactions, oldest first. With `since`, it returns only those that could have cut a later
 * message, and the one before them. That matters because each takes a store call, and a long thread has thousands.
 */
export async function recordedTrail(branch: Branch, since = 0): Promise<CompactionEntry[]> {
  const entries: CompactionEntry[] = [];
  for await (const entry of trailBack(branch)) if (entries.push(entry) && entry.seq <= since) break;
  return entries.reverse();
}
