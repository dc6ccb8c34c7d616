import { hasCode, messageOf, ThreadfoldError } from "../../core/errors.js";
import { formatCount, quoted } from "../../core/text.js";
import type { Draft } from "../log/draft.js";
import { type Head, versionOf } from "../log/records.js";
import { addBody } from "../writes/body.js";
import { type Ask, type Brief, briefFor } from "./brief.js";
import { addLedgers, type Numbered } from "./ledgers.js";
import { type Planned, planRequest } from "./planning.js";
import type { Made, Window } from "./window.js";

function addCheckpoints(draft: Draft, made: readonly Made[]): Numbered[] {
  const { snapshot: snapshots } = draft.head.counts;
  const numbered = made.map(({ checkpoint, ledger }) => {
    const number = draft.add("checkpoint", {
      at: Date.now(),
      ...checkpoint,
      previous: draft.head.checkpoint,
      snapshots,
    });
    draft.set({ checkpoint: number, anchor: undefined, recovery: undefined });
    return { number, checkpoint, ledger };
  });
  addLedgers(
    draft,
    numbered.map((one) => ({ ...one, checkpoint: { ...one.checkpoint, snapshots } })),
  );
  return numbered;
}

/** Whether what was planned on `base` holds for `head`. More messages at the end do not matter. */
const stillHolds = (base: Head, { checkpoint, branch }: Head): boolean =>
  checkpoint === base.checkpoint && branch.from === base.branch.from && branch.before === base.branch.before;

/** Stores compactions and whatever `more` adds. `undefined` if another writer has compacted or rewound since `base`. */
async function save(
  window: Window,
  base: Head,
  ask: Ask,
  made: readonly Made[],
  more?: (draft: Draft) => void,
): Promise<Head | undefined> {
  let numbered: Numbered[] | undefined;
  const head = await window.log.commit((draft) => {
    numbered = stillHolds(base, draft.head) ? addCheckpoints(draft, made) : undefined;
    if (numbered) more?.(draft);
  });
  const last = numbered?.at(-1);
  if (last) {
    window.keepCheckpoint(last.number, last.checkpoint);
    window.ledger = last;
  }
  for (const { checkpoint } of numbered ?? []) ask.onCompaction?.(checkpoint);
  return numbered && head;
}

function checkNotEmpty({ head: { id, branch }, tail }: Brief): void {
  if (branch.count === 0 && tail.length === 0)
    throw new ThreadfoldError(
      "invalid_input",
      `The thread ${quoted(id)} has no messages, and a request needs one. Append one first.`,
    );
}

/** The request that `buildContext` would give. Nothing is written: `onDue` is told of each compaction that would be. */
export async function previewContext(
  window: Window,
  head: Head,
  ask: Ask,
  onDue?: (checkpoint: Made["checkpoint"]) => void,
): Promise<Planned> {
  const brief = await briefFor(window, head, ask);
  checkNotEmpty(brief);
  return planRequest(window, brief, ({ checkpoint }) => onDue?.(checkpoint));
}

/** While a long backlog is planned, compactions are stored this many at a time, so that memory follows the window. */
const BATCH_SIZE = 32;

class Overtaken extends Error {}

/** A budget that the caller never set would make `cannot_fit` a riddle. */
function explainCeiling(error: unknown, { ceiling }: Head): never {
  if (ceiling === undefined || !hasCode(error, "cannot_fit")) throw error;
  const note = `recover has lowered this thread's budget to ${formatCount(ceiling)}. Set it again with update({ budget }).`;
  throw new ThreadfoldError("cannot_fit", `${messageOf(error)} ${note}`, { cause: error });
}

/** Builds the request for `head`, and records what that decided. `undefined` means that it must be tried again. */
export async function buildContext(window: Window, head: Head, ask: Ask): Promise<Planned | undefined> {
  const brief = await briefFor(window, head, ask);
  checkNotEmpty(brief);
  const made: Made[] = [];
  let base = head;
  const planned = await planRequest(window, brief, async (one) => {
    if (made.push(one) <= BATCH_SIZE) return;
    const saved = await save(window, base, ask, made.splice(0, BATCH_SIZE));
    if (!saved) throw new Overtaken();
    base = saved;
  }).catch((error) => (error instanceof Overtaken ? undefined : explainCeiling(error, brief.head)));
  if (!planned) return undefined;

  const { newBody } = brief;
  const { thinking } = planned;
  if (made.length === 0 && !newBody && thinking === head.thinking && !ask.record) return planned;
  const saved = await save(window, base, ask, made, (draft) => {
    if (newBody) addBody(draft, newBody);
    ask.record?.(draft);
    if (!thinking || thinking === head.thinking) return;
    // What another writer has appended meanwhile was thought under the old prefix too.
    const hasStripped = thinking.after > (head.thinking?.after ?? 0);
    draft.set({
      thinking: hasStripped ? { ...thinking, after: Math.max(thinking.after, versionOf(draft.head)) } : thinking,
    });
  });
  return saved && planned;
}
