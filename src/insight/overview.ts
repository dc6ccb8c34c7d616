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
import { countStates, type Standing, unfoldedIn } from "./states.js";
import { tokensUncutIn, type View, withView } from "./view.js";

export interface MessageLine {
  readonly seq: number;
  readonly role: Role;
  readonly at: Date;
  readonly state: Standing["state"];
  /** One line of about 100 characters. */
  readonly excerpt: string;
}

/** Each list has at most `recentLimit` entries, oldest first. */
export interface Overview {
  readonly messageCount: number;
  readonly states: Readonly<Record<Standing["state"], number>>;
  /** Of the next request, by our own count. */
  readonly tokens: number;
  /** What that would hold with nothing cut. */
  readonly tokensUncut: number;
  readonly budget?: number;
  readonly compactions: number;
  readonly summaries: readonly { readonly handle: string; readonly at: Date; readonly excerpt: string }[];
  readonly recent: readonly MessageLine[];
  /** The user's first request, then what is pinned, then the user's latest words and the outputs that score as high. */
  readonly keyMessages: readonly MessageLine[];
  /** The latest. Only the context and about 60,000 tokens of the log are looked at. */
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
  const summaries: Overview["summaries"][number][] = [];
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

/** A small account of a thread, for a dashboard or for a model to read. The default `recentLimit` is 5. */
export async function overview(thread: AnyThread, given: { readonly recentLimit?: number } = {}): Promise<Overview> {
  checkOptions(given, OPTIONS);
  return withView(thread, (view) => buildOverview(view, given.recentLimit ?? 5));
}
