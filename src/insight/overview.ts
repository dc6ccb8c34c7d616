import { isErrorLine } from "../clip/lines.js";
import { ROLE_IMPORTANCE } from "../compaction/importance.js";
import { rangeHandle } from "../core/handles.js";
import { type Role, textPart } from "../core/message.js";
import { checkOptions, count, options } from "../core/options.js";
import { isTyped } from "../digest/user-text.js";
import { renderLine, renderMessage } from "../formats/render.js";
import { type Candidate, hasErrors, importance, readCandidates } from "../log/index.js";
import type { AnyThread } from "../threads/index.js";
import { readRecent } from "./recent.js";
import type { ContextState } from "./states.js";
import { countStates, unfoldedIn } from "./states.js";
import { tokensUncutIn, type View, withView } from "./view.js";

export interface OverviewOptions {
  /** The most entries in each list of the overview. Defaults to 5. */
  readonly recentLimit?: number;
}

/** A summary, shortened to one line. */
export interface SummaryLine {
  /** The range of messages that it covers, such as `#1-212`. */
  readonly handle: string;
  /** When it was written. */
  readonly at: Date;
  /** About 100 characters from its newest part. */
  readonly excerpt: string;
}

/** A message, shortened to one line. */
export interface MessageLine {
  /** The message's number in the thread. */
  readonly seq: number;
  /** Who sent it. */
  readonly role: Role;
  /** When it was sent. */
  readonly at: Date;
  /** What the context has of it. */
  readonly state: ContextState;
  /** One line of about 100 characters. */
  readonly excerpt: string;
}

/** A short description of a thread. Each list has at most `recentLimit` entries, oldest first. */
export interface Overview {
  /** How many messages the current branch has. */
  readonly messageCount: number;
  /** How many messages are whole, clipped, pruned and folded. */
  readonly states: Readonly<Record<ContextState, number>>;
  /** The tokens of the next request, by threadfold's own count. */
  readonly tokens: number;
  /** The tokens that the next request would hold if nothing were cut. */
  readonly tokensUncut: number;
  /** The budget. Absent if the thread has neither a budget nor a known model. */
  readonly budget?: number;
  /** How many times the history has been compacted. */
  readonly compactions: number;
  /** The latest summaries. */
  readonly summaries: readonly SummaryLine[];
  /** The latest messages. */
  readonly recent: readonly MessageLine[];
  /**
   * The most important messages. The user's first request is chosen first, then pinned messages, then recent failures
   * and the user's latest messages.
   */
  readonly keyMessages: readonly MessageLine[];
  /** The latest messages with errors. Only the context and about the last 60,000 tokens of the log are checked. */
  readonly errors: readonly MessageLine[];
}

const OPTIONS = options({ recentLimit: count });

/** The first request is looked for among this many messages. */
const OPENING_MESSAGES = 16;

const toExcerpt = (text: string): string => renderLine({ parts: [textPart(text)] });

const wasTyped = ({ message }: Candidate): boolean => message.role === "user" && isTyped(message);

async function firstRequest({ branch }: View): Promise<Candidate | undefined> {
  const records = await branch.records(OPENING_MESSAGES);
  const asks = (await readCandidates(branch, records, undefined)).filter(({ message }) => message.role === "user");
  return asks.find(wasTyped) ?? asks[0];
}

async function keyMessages(view: View, limit: number): Promise<Candidate[]> {
  const first = await firstRequest(view);
  const scored = (await readRecent(view))
    .filter(({ message }) => message.role !== "system" && message.seq !== first?.record.seq)
    .map((candidate) => ({ candidate, score: importance(candidate, view.planned.history.settings.policy) }))
    .filter(({ candidate, score }) => score > ROLE_IMPORTANCE.user || wasTyped(candidate))
    .sort((a, b) => a.score - b.score);
  const ranked = [...(first ? [first] : []), ...scored.map(({ candidate }) => candidate).reverse()];
  return ranked.slice(0, limit).sort((a, b) => a.record.seq - b.record.seq);
}

async function buildOverview(view: View, recentLimit: number): Promise<Overview> {
  const { branch, budget, planned } = view;
  const { compactions } = planned.report;
  const [unfolded, recent] = [unfoldedIn(view), await readRecent(view)];
  const latest = <T>(items: readonly T[]): T[] => items.slice(Math.max(0, items.length - recentLimit));
  const toLine = ({ record: { seq, at }, message }: Candidate): MessageLine => ({
    seq,
    role: message.role,
    at: new Date(at),
    state: unfolded.get(seq)?.state ?? "folded",
    excerpt: renderLine(message),
  });
  const toErrorLine = (candidate: Candidate): MessageLine => {
    const line = renderMessage(candidate.message).split("\n").find(isErrorLine);
    return { ...toLine(candidate), ...(line && { excerpt: toExcerpt(line) }) };
  };
  const summaries: SummaryLine[] = [];
  for await (const { from, to, at, text, stretches } of branch.summariesBack()) {
    if (summaries.length === recentLimit) break;
    // Summaries share their older stretches, so only the newest tells them apart.
    const excerpt = toExcerpt(text.slice(stretches?.at(-1)?.start));
    summaries.unshift({ handle: rangeHandle(from, to), at: new Date(at), excerpt });
  }
  return {
    messageCount: branch.count,
    states: countStates(view),
    tokens: planned.tokens,
    tokensUncut: tokensUncutIn(view),
    budget,
    compactions,
    summaries,
    recent: latest(recent).map(toLine),
    keyMessages: (await keyMessages(view, recentLimit)).map(toLine),
    errors: latest(recent.filter((one) => one.message.role !== "system" && hasErrors(one))).map(toErrorLine),
  };
}

/**
 * Returns a description of a thread that is short enough for a dashboard or for a model to read: its size, and its
 * latest messages, key messages, errors and summaries, one line each.
 *
 * @throws {ThreadfoldError} `invalid_config` for a wrong option.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { overview } from "threadfold/insight";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread({ budget: 500 });
 * for (let day = 1; day <= 30; day++)
 *   await thread.append([
 *     { role: "user", content: `What about day ${day}?` },
 *     { role: "assistant", content: `Day ${day} is planned.` },
 *   ]);
 * const { messageCount, states, recent } = await overview(thread, { recentLimit: 1 });
 * console.log(messageCount, states, recent[0]?.excerpt);
 * ```
 * ```text
 * 60 { whole: 26, clipped: 0, pruned: 0, folded: 34 } Day 30 is planned.
 * ```
 */
export async function overview(thread: AnyThread, given: OverviewOptions = {}): Promise<Overview> {
  checkOptions(given, OPTIONS);
  return withView(thread, (view) => buildOverview(view, given.recentLimit ?? 5));
}
