import { rangeHandle } from "../core/handles.js";
import { type Message, textPart } from "../core/message.js";
import { chooseSections, noteSections, takeEssentials } from "./contents.js";
import { renderDigest, renderMinimalDigest } from "./frame.js";
import type { DigestSettings } from "./input.js";
import type { Ledger } from "./ledger.js";
import { Selection } from "./notes/selection.js";
import type { Reading } from "./progress.js";
import { withRecallHint } from "./recall-hint.js";
import { summarySection, summaryTokens, summaryWithin } from "./sections/summary.js";
import { buildView, type ShownExchange } from "./view.js";

/** Limits on a digest's size. A compaction that the caller asked for sets its own. */
export interface DigestLimits {
  readonly maxTokens: number;
  /** Defaults to `SUMMARY_SHARE` of `maxTokens`. */
  readonly maxSummaryTokens?: number;
  /** A digest of this size would save nothing, so even the essentials are cut to stay below it. */
  readonly uselessTokens?: number;
}

interface DigestRequest extends DigestLimits {
  readonly ledger: Ledger;
  /** The seqs of the first and last folded messages. */
  readonly from: number;
  readonly to: number;
  /** The reading of the whole context before this fold. */
  readonly reading: Reading;
  /** What stays in the context, and so need not be repeated. */
  readonly visible: readonly ShownExchange[];
  /** The essentials may go past `maxTokens`, up to this. */
  readonly hardMaxTokens: number;
}

/**
 * The share of the digest that a summary may take. A summary has no names or code to copy, so the rest is left for
 * those.
 */
const SUMMARY_SHARE = 0.6;

/** The tokens for the preamble and the titles of the essential sections. */
const FRAME_TOKENS = 80;
/** The tokens of the shortest recall hint. They are reserved even if the request has no recall tool. */
const HINT_TOKENS = 30;

/** Adding up the pieces only approximates the count of the whole digest, so estimates get this margin. */
const ESTIMATE_MARGIN = 1.1;

/** A digest may exceed its limit by this factor before it is written again, smaller. */
const OVERRUN = 1.05;

export const digestMessage = (seq: number, text: string): Message => ({
  seq,
  role: "user",
  from: "threadfold",
  parts: [textPart(text)],
});

/**
 * The tokens that a digest needs for the user's instructions and current request, if only the messages `keptSeqs` stay.
 */
export function essentialTokens(reading: Reading, keptSeqs: ReadonlySet<number>, settings: DigestSettings): number {
  const { room, meter, recallHint = "" } = settings;
  const selection = new Selection(reading.notebook.notes, ({ seq }) => keptSeqs.has(seq));
  const tokens = takeEssentials(selection, reading, { maxTokens: room, room });
  const frameTokens = FRAME_TOKENS + Math.max(HINT_TOKENS, meter.text(recallHint));
  return tokens === 0 ? 0 : Math.ceil(ESTIMATE_MARGIN * tokens) + frameTokens;
}

/** Writes the digest as a message. Returns `undefined` if there is no room even to say which messages were folded. */
export function writeDigest(request: DigestRequest, settings: DigestSettings): Message | undefined {
  const { ledger, from, to, reading, maxTokens, hardMaxTokens, uselessTokens = Number.POSITIVE_INFINITY } = request;
  const { meter, room, recallHint } = settings;
  const handle = rangeHandle(from, to);
  const toMessage = (text: string): Message => digestMessage(from, withRecallHint(text, recallHint));
  const material = { ...reading, ledger, view: buildView(request.visible, settings) };
  const usefulTokens = Math.min(hardMaxTokens, uselessTokens - 1);
  const maxSummaryTokens = Math.min(
    request.maxSummaryTokens ?? maxTokens * SUMMARY_SHARE,
    hardMaxTokens * SUMMARY_SHARE,
  );
  const frameTokens = meter.message(toMessage(renderDigest(handle, [])));

  for (const share of [1, 0.9, 0.6, 0.3]) {
    const selection = new Selection(material.notebook.notes, material.view.shows);
    const spent = takeEssentials(selection, material, {
      maxTokens: (usefulTokens - frameTokens) * share,
      summaryTokens: Math.min(maxSummaryTokens, summaryTokens(settings)),
      room,
    });
    const summary = summaryWithin(Math.min(maxSummaryTokens, hardMaxTokens * share - frameTokens - spent), settings);
    const used = meter.message(toMessage(renderDigest(handle, noteSections(selection, material.notebook, summary))));
    const more = Math.min(maxTokens, usefulTokens) * share - used;
    const digest = toMessage(renderDigest(handle, chooseSections(material, selection, summary, more, settings)));
    if (meter.message(digest) <= Math.min(usefulTokens, OVERRUN * Math.max(maxTokens, used))) return digest;
  }
  const summary = summaryWithin(maxSummaryTokens, settings);
  return [...(summary ? [renderDigest(handle, [summarySection(summary)])] : []), renderMinimalDigest(handle)]
    .map(toMessage)
    .find((digest) => meter.message(digest) <= hardMaxTokens);
}
