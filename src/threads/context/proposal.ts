import type { PlanState } from "../../compaction/state.js";
import { ThreadfoldError } from "../../core/errors.js";
import { textPart } from "../../core/message.js";
import { sum } from "../../core/sum.js";
import { formatCount } from "../../core/text.js";
import { type Mended, mend, type Outcome, outcomeOf } from "../../fit/outcome.js";
import { CODECS } from "../../formats/codecs.js";
import type { Repair } from "../../formats/repair/repair.js";
import { driftOf } from "../../request/drift.js";
import { type Entry, readEntry, repairsOf } from "../../request/entries.js";
import { isFoldedIn } from "../../request/neighbours.js";
import { formatOfPlain } from "../log/reading.js";
import { type Anchor, versionOf } from "../log/records.js";
import type { Brief } from "./brief.js";
import type { Scene } from "./scene.js";

/** The request that would be sent if nothing more were cut. */
export interface Proposal {
  readonly mended: Mended;
  /** The provider's likely count less ours. */
  readonly drift: number;
  readonly tailTokens: number;
  /** Of the messages that are not folded, and then of the tail. */
  readonly entries: readonly Entry[];
  readonly repairs: readonly Repair[];
  readonly lastSeq: number;
  isFolded(seq: number | undefined): boolean;
}

function tailEntries({ tail, head, format }: Brief, { job }: Scene): Entry[] {
  const seq = versionOf(head) + 1;
  if (typeof tail !== "string")
    return tail.map(({ message, path, ...given }, at) =>
      readEntry(message, CODECS[given.format ?? formatOfPlain(message, format)], job.route.destination, seq + at, path),
    );
  const message = { seq, role: "user", from: "tool", parts: [textPart(tail.toWellFormed())] } as const;
  return tail === "" ? [] : [{ original: message, message }];
}

export function propose(scene: Scene, state: PlanState, brief: Brief, anchor: Anchor | undefined): Proposal {
  const { job, layout } = scene;
  const { meter, room } = layout.setting;
  const ofTail = tailEntries(brief, scene);
  const tail = ofTail.map(({ message }) => message);
  const tailTokens = sum(tail, meter.message);
  if (tailTokens > 0 && tailTokens >= room)
    throw new ThreadfoldError(
      "cannot_fit",
      `The tail takes ${formatCount(tailTokens)} tokens, but the budget leaves ${formatCount(room)} after the system prompt and tools. Shorten it.`,
    );
  const mended = mend(job, layout, state, tail);
  const isFolded = (seq = 0): boolean => isFoldedIn(state.folded, seq);
  const entries = [...scene.entries.filter(({ message }) => !isFolded(message.seq)), ...ofTail];
  return {
    mended,
    drift: driftOf(anchor, { ...mended, budget: job.budget, room: room - tailTokens, meter }),
    tailTokens,
    entries,
    repairs: [...repairsOf(entries), ...scene.repairs.filter(({ seq }) => !isFolded(seq)), ...mended.seams],
    lastSeq: versionOf(brief.head),
    isFolded,
  };
}

export function writeProposal({ job, layout, repairs, strips }: Scene, proposal: Proposal): Outcome {
  const { mended, entries, drift, lastSeq, isFolded } = proposal;
  const { meter } = layout.setting;
  const tokensBefore =
    job.givenBodyTokens +
    sum(mended.state.folded, ({ tokens }) => tokens) +
    sum(entries, ({ original }) => meter.message(original));
  const origins = { entries, repairs: [...strips, ...repairs].filter(({ seq }) => !isFolded(seq)), lastSeq };
  return outcomeOf(
    job,
    layout,
    { ...mended, tokens: mended.tokens + drift },
    { ...origins, tokensBefore: tokensBefore + drift },
  );
}
