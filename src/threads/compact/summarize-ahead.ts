import { setImmediate } from "node:timers/promises";
import { seqRange } from "../../compaction/exchange.js";
import { nextFoldEnd } from "../../compaction/growth.js";
import { tokensOf } from "../../compaction/slot.js";
import { sum } from "../../core/sum.js";
import type { Summarizer } from "../../summaries/summarizer.js";
import { HORIZON, outlookOf } from "../context/outlook.js";
import type { Planned } from "../context/planning.js";
import type { Home } from "../home.js";
import { isLive } from "../log/branch.js";
import type { Log } from "../log/log.js";
import { type Head, versionOf } from "../log/records.js";
import { type NumberedSummary, newestSummary } from "../log/summaries.js";
import { announce, type NewSummary, reportFailure, writeSummary } from "./new-summary.js";

/** Less than this share of the room is not worth a call. */
const LEAST_SHARE = 0.1;

/** In one process. A thread that finds them all taken asks again at its next request. */
const MAX_IN_FLIGHT = 8;

/** For one summary. A longer backlog is worked off over the next ones. */
const MAX_CHUNKS = 4;

/** After a failure, this many messages pass before the next try. It doubles with each failure in a row. */
const BACKOFF_MESSAGES = { first: 4, most: 256 };

/** How long other processes leave the work to one that has begun it, in case that one dies. */
const CLAIM_MS = 300_000;

const mayBegin = (head: Head): boolean =>
  (head.summarizing?.until ?? 0) <= Date.now() && (head.summarizing?.retryAt ?? 0) <= versionOf(head);

/** At most one summary is made between two compactions. */
function isWorthwhile(
  head: Head,
  base: NumberedSummary | undefined,
  through: number,
  { plan: state, history: { settings: setting } }: Planned,
): boolean {
  const after = base?.to ?? 0;
  if (through <= after || (base && base.checkpoint === head.checkpoint)) return false;
  const slots = state.slots.filter(
    ({ exchange }) => seqRange(exchange).from > after && seqRange(exchange).to <= through,
  );
  const foldedUnseen = sum(state.folded, (run) => (run.from > after ? run.tokens : 0));
  return tokensOf(slots) + foldedUnseen >= LEAST_SHARE * setting.room;
}

interface Claim {
  /** As it was then, with this claim in it. */
  readonly head: Head;
  readonly base: NumberedSummary | undefined;
}

/** Takes the work for this process. `undefined` if there is none to take. */
async function claim(log: Log, through: number, planned: Planned): Promise<Claim | undefined> {
  let claimed: Claim | undefined;
  await log.commit(async (draft) => {
    const { head } = draft;
    const base = await newestSummary(log, head);
    claimed = undefined;
    if (!mayBegin(head) || !isWorthwhile(head, base, through, planned)) return;
    draft.set({ summarizing: { failures: head.summarizing?.failures ?? 0, retryAt: 0, until: Date.now() + CLAIM_MS } });
    claimed = { head: draft.head, base };
  });
  return claimed;
}

/**
 * Gives up the claim, and stores `summary` unless a rewind, a restore or another summary has overtaken it. Gives whether
 * it did.
 */
async function release(log: Log, claimed: Claim, summary: NewSummary | undefined): Promise<boolean> {
  let isStored = false;
  await log.commit(async (draft) => {
    const { head } = draft;
    isStored = false;
    if (head.summarizing?.until !== claimed.head.summarizing?.until) return;
    draft.set({ summarizing: undefined });
    if (!summary || head.summary !== summary.record.previous || !(await isLive(log, head, summary.record.to))) return;
    draft.set({ summary: draft.add("summary", summary.record) });
    isStored = true;
  });
  return isStored;
}

function backOff(log: Log): Promise<unknown> {
  return log.commit((draft) => {
    const failures = draft.head.summarizing?.failures ?? 0;
    const wait = Math.min(BACKOFF_MESSAGES.first * 2 ** failures, BACKOFF_MESSAGES.most);
    draft.set({ summarizing: { failures: failures + 1, retryAt: versionOf(draft.head) + wait } });
  });
}

async function run(home: Home, log: Log, planned: Planned, summarizer: Summarizer, signal: AbortSignal): Promise<void> {
  // The request goes out first.
  await setImmediate();
  const {
    plan: state,
    history: { settings: setting },
    report,
  } = planned;
  const through = nextFoldEnd(state, setting);
  const claimed = signal.aborted ? undefined : await claim(log, through, planned);
  if (!claimed) return;
  const terms = { summarizer, budget: report.budget, room: setting.room, maxChunks: MAX_CHUNKS, signal };
  let summary: NewSummary | undefined;
  try {
    summary = await writeSummary(home, log, claimed.head, claimed.base, through, terms);
  } catch (error) {
    reportFailure(home, log.id, error, signal);
    await (signal.aborted ? release(log, claimed, undefined) : backOff(log));
    return;
  }
  if ((await release(log, claimed, summary)) && summary) await announce(home, log.id, summary);
}

/** After a request: begins a summary of what the next compaction will fold, if that is near. It never waits or throws. */
export function summarizeAhead(home: Home, log: Log, head: Head, planned: Planned): void {
  const { summarizer, tasks } = home;
  if (
    !summarizer ||
    !planned.history.settings.policy.summarize ||
    !mayBegin(head) ||
    tasks.size >= MAX_IN_FLIGHT ||
    tasks.has(head)
  )
    return;
  if (!outlookOf(planned, head, HORIZON).isNear) return;
  void tasks.run(head, (signal) =>
    run(home, log, planned, summarizer, signal).catch((error) => reportFailure(home, log.id, error, signal)),
  );
}
