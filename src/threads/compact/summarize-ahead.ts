import { seqRange } from "../../compaction/exchange.js";
import { nextFoldEnd } from "../../compaction/growth.js";
import { tokensOf } from "../../compaction/slot.js";
import { sum } from "../../core/sum.js";
import { Branch } from "../../log/branch.js";
import type { Log } from "../../log/log.js";
import { changeAt, findBranchEnd, findRequestBranch } from "../../log/places.js";
import { type Head, type Numbered, type SummaryRecord, tipAt } from "../../log/records.js";
import { nextTurn } from "../../platform/event-loop.js";
import { findOutlook, HORIZON } from "../../request/outlook.js";
import type { Summarizer } from "../../summaries/summarizer.js";
import type { ThreadRequest } from "../context/plan-request.js";
import type { Services } from "../services.js";
import { type NewSummary, publishSummary, reportFailure, writeSummary } from "./new-summary.js";

/** Less than this share of the room is not worth a call. */
const LEAST_SHARE = 0.1;

/**
 * The most background summaries at once in one process. A thread that finds no free slot tries again at its next
 * request.
 */
const MAX_IN_FLIGHT = 8;

/** The most chunks in one summary. Later summaries work off a longer backlog. */
const MAX_CHUNKS = 4;

/** After a failure, this many messages pass before the next try. It doubles with each failure in a row. */
const BACKOFF_MESSAGES = { first: 4, most: 256 };

/** How long other processes leave the work to one that has begun it, in case that one dies. */
const CLAIM_MS = 300_000;

const mayBegin = (head: Head): boolean =>
  (head.summarizing?.until ?? 0) <= Date.now() && (head.summarizing?.retryAt ?? 0) <= head.version;

/** At most one summary is made between two compactions. */
function isWorthwhile(
  branch: Branch,
  base: Numbered<SummaryRecord> | undefined,
  through: number,
  { plan: state, history: { settings: setting } }: ThreadRequest,
): boolean {
  const after = base?.to ?? 0;
  if (through <= after || (base && base.checkpoint === branch.place.checkpoint)) return false;
  const slots = state.slots.filter(
    ({ exchange }) => seqRange(exchange).from > after && seqRange(exchange).to <= through,
  );
  const foldedUnseen = sum(state.folded, (run) => (run.from > after ? run.tokens : 0));
  return tokensOf(slots) + foldedUnseen >= LEAST_SHARE * setting.room;
}

interface Claim {
  /** The branch when it was claimed, with this claim in its head. */
  readonly branch: Branch;
  readonly base: Numbered<SummaryRecord> | undefined;
}

/**
 * Claims, for this process, the summary of the branch that passes through `tip`. Returns `undefined` if none is needed
 * or another process has claimed it.
 */
function claim({ log, tip }: Branch, through: number, planned: ThreadRequest): Promise<Claim | undefined> {
  return log.commit(async (draft) => {
    const { head } = draft;
    const branch = await findRequestBranch(new Branch(log, head), tip);
    const base = await branch.summary();
    if (!mayBegin(head) || !isWorthwhile(branch, base, through, planned)) return undefined;
    draft.set({ summarizing: { failures: head.summarizing?.failures ?? 0, retryAt: 0, until: Date.now() + CLAIM_MS } });
    return { branch: new Branch(log, draft.head).at(branch.place), base };
  });
}

/**
 * Gives up the claim, and stores `summary` unless a restore or another summary has overtaken it. Returns whether it
 * did.
 */
function release({ branch: claimed }: Claim, summary: NewSummary | undefined): Promise<boolean> {
  const { log } = claimed;
  return log.commit(async (draft) => {
    if (draft.head.summarizing?.until !== claimed.head.summarizing?.until) return false;
    draft.set({ summarizing: undefined });
    if (!summary) return false;
    const { place } = await findBranchEnd(new Branch(log, draft.head), summary.record.to);
    if ((await claimed.at(place).summary())?.number !== summary.record.previous) return false;
    await changeAt(log, draft, tipAt(place), () => draft.setPlace({ summary: draft.add("summary", summary.record) }));
    return true;
  });
}

function backOff(log: Log): Promise<unknown> {
  return log.commit((draft) => {
    const failures = draft.head.summarizing?.failures ?? 0;
    const wait = Math.min(BACKOFF_MESSAGES.first * 2 ** failures, BACKOFF_MESSAGES.most);
    draft.set({ summarizing: { failures: failures + 1, retryAt: draft.head.version + wait } });
  });
}

async function run(
  services: Services,
  branch: Branch,
  planned: ThreadRequest,
  summarizer: Summarizer,
  signal: AbortSignal,
): Promise<void> {
  const { log } = branch;
  // The request goes out first.
  await nextTurn();
  const {
    plan: state,
    history: { settings: setting },
    report,
  } = planned;
  const through = nextFoldEnd(state, setting);
  const claimed = signal.aborted ? undefined : await claim(branch, through, planned);
  if (!claimed) return;
  const terms = { summarizer, budget: report.budget, room: setting.room, maxChunks: MAX_CHUNKS, signal };
  let summary: NewSummary | undefined;
  try {
    summary = await writeSummary(services, claimed.branch, claimed.base, through, terms);
  } catch (error) {
    reportFailure(services, log.id, error, signal);
    await (signal.aborted ? release(claimed, undefined) : backOff(log));
    return;
  }
  if ((await release(claimed, summary)) && summary) await publishSummary(services, log, summary);
}

/**
 * After a request: begins a summary of what the next compaction will fold, if that is near. It never waits or throws.
 */
export function summarizeAhead(services: Services, branch: Branch, planned: ThreadRequest): void {
  const { head, log } = branch;
  const { summarizer, tasks } = services;
  if (
    !summarizer ||
    !planned.history.settings.policy.summarize ||
    !mayBegin(head) ||
    tasks.size >= MAX_IN_FLIGHT ||
    tasks.has(head)
  )
    return;
  if (!findOutlook(planned, branch.place.usage, HORIZON).isNear) return;
  void tasks.run(head, (signal) =>
    run(services, branch, planned, summarizer, signal).catch((error) => reportFailure(services, log.id, error, signal)),
  );
}
