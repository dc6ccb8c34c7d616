import { rangeHandle } from "../../core/handles.js";
import { type Message, textPart } from "../../core/message.js";
import { oncePer } from "../../core/once.js";
import type { Meter } from "../../tokens/meter.js";
import type { Setting } from "../setting.js";
import type { Slot } from "../slot.js";
import type { Folded } from "../state.js";
import { choosePassages } from "./choose-passages.js";
import { FAILURE_LIFE_TOKENS, type Failure, noteRun } from "./failures.js";
import type { Ledger } from "./ledger.js";
import { type Name, namesShown } from "./names.js";
import { lineKey, type Passage } from "./passages.js";
import { withRecallHint } from "./recall-hint.js";
import {
  type Contents,
  excerptHeading,
  failureEntry,
  fileEntry,
  nameHeading,
  renderDigest,
  renderHandle,
} from "./render.js";
import { sourcesOf } from "./sources.js";
import { summaryWithin } from "./summary.js";

/** What a compaction that was asked for sets for itself. */
export interface DigestLimits {
  readonly maxTokens: number;
  /** Default: most of `maxTokens`. */
  readonly maxSummaryTokens?: number;
  /** A digest of this size would save nothing, so even the first request gives way. */
  readonly uselessTokens?: number;
}

export interface DigestRequest extends DigestLimits {
  readonly ledger: Ledger;
  readonly folded: readonly Folded[];
  /** What stays in the context, and so need not be repeated. */
  readonly visible: readonly Slot[];
  readonly now: number;
  /** The handle alone, or with the user's first request, may go up to this. */
  readonly hardMaxTokens: number;
}

/** Shares of the room for each section, and the most of one digest that each may take. Excerpts get the rest. */
const SHARES = {
  said: { room: 0.045, digest: 0.3 },
  failures: { room: 0.01, digest: 0.1 },
  files: { room: 0.02, digest: 0.2 },
  names: { room: 0.09, digest: 0.45 },
};

/** A summary gives no names or code to copy, so it leaves part of the digest for those. */
const SUMMARY_SHARE = 0.6;

/** The titles of the sections. */
const TITLE_TOKENS = 25;

/** What to hold back from the excerpts for each name, where there are few. */
const TOKENS_PER_NAME = 10;

/** What the model can see without the digest. */
interface View {
  readonly lines: ReadonlySet<number>;
  readonly words: ReadonlySet<string>;
  readonly failures: readonly Failure[];
}

function viewOf({ visible, ledger, now }: DigestRequest, { policy }: Setting): View {
  const lines = new Set<number>();
  const words = new Set<string>();
  let failures = ledger.failures.filter(({ position }) => now - position < FAILURE_LIFE_TOKENS);
  for (const slot of visible) {
    const asShown = slot.cuts.size === 0 ? slot : { ...slot, exchange: { ...slot.exchange, messages: slot.messages } };
    for (const source of sourcesOf(asShown, policy)) {
      for (const line of `${source.text}\n${source.write?.replaced ?? ""}`.split("\n")) lines.add(lineKey(line));
      for (const word of namesShown(`${source.path ?? ""} ${source.text}`)) words.add(word);
      // A later run of the same command speaks for itself, whether it passed or failed.
      const open = noteRun(failures, source, now);
      failures = failures.filter((failure) => failure.position > slot.position || open.includes(failure));
    }
  }
  return { lines, words, failures };
}

/** A passage is weighed for one digest after another, so what it costs and shows is worked out once. */
const asQuoted = oncePer((passage: Passage, meter: Meter) => {
  const text = passage.lines.join("\n");
  const heading = passage.kind === "user" ? passage.handle : `${excerptHeading(passage)}\n\`\`\`\n\`\`\``;
  return { heading, tokens: meter.text(`${text}\n`) + 1, words: namesShown(text) };
});

/** What every form of one digest begins with. */
type Opening = Pick<Contents, "handle" | "summary">;

const renderPassages = (opening: Opening, passages: readonly Passage[]): string =>
  renderDigest({ ...opening, passages, files: [], failures: [], names: [] });

/** A digest has room for few of the ledger's names, so the rest are never looked up. */
function* namesNotIn(words: ReadonlySet<string>, { names }: Ledger): Generator<Name> {
  for (const name of names) if (!words.has(name.text)) yield name;
}

function chooseContents(
  request: DigestRequest,
  opening: Opening,
  view: View,
  maxTokens: number,
  { room, meter, canRecall }: Setting,
): Contents {
  const { ledger, now } = request;
  const seen = new Set(view.lines);
  const headings = new Set<string>();
  const { task } = ledger;
  let left = maxTokens - TITLE_TOKENS - meter.text(withRecallHint(renderPassages(opening, task), canRecall));
  const shareOf = (share: { room: number; digest: number }): number =>
    Math.min(left, room * share.room, maxTokens * share.digest);
  for (const line of task.flatMap(({ lines }) => lines)) seen.add(lineKey(line));

  const takeEntries = <T>(
    items: Iterable<T>,
    tokens: number,
    costOf: (item: T) => number,
    onTaken?: (item: T) => void,
  ): T[] => {
    const floor = left - tokens;
    const taken: T[] = [];
    for (const item of items) {
      const cost = costOf(item);
      if (left - cost < floor) break;
      left -= cost;
      taken.push(item);
      onTaken?.(item);
    }
    return taken;
  };
  const headingCost = (heading: string): number => (headings.has(heading) ? 0 : meter.text(heading) + 1);
  const costOf = (passage: Passage): number => {
    const { tokens, heading } = asQuoted(passage, meter);
    return tokens + headingCost(heading);
  };
  const takePassages = (passages: readonly Passage[], tokens: number): Passage[] => {
    const onChosen = (passage: Passage): void => {
      left -= costOf(passage);
      headings.add(asQuoted(passage, meter).heading);
    };
    return choosePassages(passages, { maxTokens: tokens, now, seen, costOf, onChosen });
  };

  const said = takePassages(
    ledger.passages.filter(({ kind }) => kind === "user"),
    shareOf(SHARES.said),
  );
  const failures = takeEntries(
    view.failures.toReversed(),
    shareOf(SHARES.failures),
    (item) => meter.text(failureEntry(item)) + 1,
  ).reverse();
  const files = takeEntries(
    ledger.files.toReversed(),
    shareOf(SHARES.files),
    (item) => meter.text(fileEntry(item)) + 1,
  ).reverse();

  const maxForNames = shareOf(SHARES.names);
  const forNames = Math.min(maxForNames, TOKENS_PER_NAME * ledger.names.length);
  const passages = [...task, ...said, ...takePassages(ledger.passages, left - forNames)];
  const words = new Set(view.words);
  for (const word of namesShown(opening.summary?.text ?? "")) words.add(word);
  for (const passage of passages) for (const word of asQuoted(passage, meter).words) words.add(word);
  for (const word of namesShown(files.map(({ path }) => path).join(" "))) words.add(word);
  const names = takeEntries(
    namesNotIn(words, ledger),
    Math.min(left, maxForNames * 1.2),
    (name) => meter.text(` ${name.text},`) + headingCost(nameHeading(name)),
    (name) => headings.add(nameHeading(name)),
  );
  return { ...opening, passages, files, failures, names };
}

export const digestMessage = (seq: number, text: string): Message => ({
  seq,
  role: "user",
  from: "threadfold",
  parts: [textPart(text)],
});

/** The message that stands for everything folded, within its tokens. `undefined` if not even its handle fits. */
export function writeDigest(request: DigestRequest, setting: Setting): Message | undefined {
  const { folded, ledger, maxTokens, hardMaxTokens, uselessTokens = Number.POSITIVE_INFINITY } = request;
  const [first, last] = [folded[0], folded.at(-1)];
  if (!first || !last) return undefined;
  const handle = rangeHandle(first.from, last.to);
  const toMessage = (text: string): Message => digestMessage(first.from, withRecallHint(text, setting.canRecall));
  const view = viewOf(request, setting);
  const summary = summaryWithin(
    Math.min(request.maxSummaryTokens ?? maxTokens * SUMMARY_SHARE, hardMaxTokens * SUMMARY_SHARE),
    setting,
  );
  const opening = { handle, summary };
  const usefulTokens = Math.min(hardMaxTokens, uselessTokens - 1);

  // The sum of the pieces is close to the count of the whole, but only the count can be relied on.
  for (const share of [1, 0.9, 0.6]) {
    const digest = toMessage(renderDigest(chooseContents(request, opening, view, maxTokens * share, setting)));
    if (setting.meter.message(digest) <= Math.min(usefulTokens, maxTokens * 1.05)) return digest;
  }
  const firstWithin = (tokens: number, texts: readonly string[]) =>
    texts.map(toMessage).find((digest) => setting.meter.message(digest) <= tokens);
  return (
    firstWithin(usefulTokens, [
      renderPassages(opening, ledger.task),
      renderPassages(opening, ledger.task.slice(0, 1)),
    ]) ?? firstWithin(hardMaxTokens, [...(summary ? [renderPassages(opening, [])] : []), renderHandle(handle)])
  );
}
