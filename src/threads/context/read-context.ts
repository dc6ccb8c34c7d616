// A turn reads what it sends. A message that has been cut or folded is read with placeholders for its pieces, and a
// piece is fetched only if the request turns out to depend on it.

import { groupBy } from "../../core/group-by.js";
import { parseHandle } from "../../core/handles.js";
import { isResult, type Message, type Part } from "../../core/message.js";
import { oncePer } from "../../core/once.js";
import { encode } from "../../log/encoding.js";
import type { Log } from "../../log/log.js";
import { isFile, pieceMark, valueAt } from "../../log/pieces.js";
import { isMediaPiece } from "../../log/read-text.js";
import { findCodec } from "../../log/reading.js";
import { CLIP } from "../../log/records.js";
import { type BuiltRequest, buildRequest, type DueCompaction } from "../../request/build-request.js";
import type { Checkpoint, StoredCut } from "../../request/checkpoint-record.js";
import { isFoldedIn } from "../../request/neighbours.js";
import type { RequestSettings } from "../../request/settings.js";
import { type Decisions, EMPTY_MEMO } from "../../request/state.js";
import { clipKey, countingKey, isRestored } from "../../request/stored-cuts.js";
import { loadPageCounts } from "../../tokens/document-pages.js";
import { CachedMessage } from "./cached-message.js";
import type { BranchCache, ContextCache } from "./context-cache.js";
import { findSettings, type ResolvedOptions } from "./thread-settings.js";

/**
 * Once a message larger than this has been cut, its pieces are dropped from the cache. A smaller message is cheaper to
 * keep than to read again.
 */
const MAX_KEPT_CHARS = 2 ** 18;

const cutSeqs = oncePer(
  ({ slots }: Checkpoint) =>
    new Set(slots.flatMap(({ cuts = [] }) => cuts.map(({ handle }) => parseHandle(handle)?.from))),
);

const isHeavy = ({ stored, record, missing, chars }: CachedMessage): boolean =>
  stored.pieces?.some(
    (keys, index) => !missing.includes(index) && (chars > MAX_KEPT_CHARS || isFile(valueAt(record.message, keys))),
  ) === true;

/**
 * Lists the pieces that must be loaded: those whose placeholders `built` would send or has counted, and with
 * `needsText` every piece but images and audio.
 */
function findNeededPieces(
  { history, plan }: BuiltRequest | DueCompaction,
  partial: readonly CachedMessage[],
  needsText: boolean,
): Map<number, number[]> {
  const { codec } = history.route.destination;
  const entries = new Map(history.entries.map(({ original }) => [original.seq, original]));
  const shown = groupBy(
    plan.slots.flatMap(({ messages }) => messages),
    ({ seq }) => seq,
  );
  const cutParts = new Set<Part>(
    plan.slots.flatMap(({ cuts }) => [...cuts].flatMap(([part, cut]) => (isRestored(cut) ? part : []))),
  );
  const write = (message: Message) => (message.raw && !message.edited ? message.raw : codec.write(message));
  const needed = partial.map(({ seq, missing }): [number, number[]] => {
    const parts = (entries.get(seq)?.parts ?? []).flatMap((part) => [part, ...(isResult(part) ? part.content : [])]);
    const sent = encode({ sent: shown.get(seq)?.map(write) });
    const cut = isFoldedIn(plan.folded, seq) ? undefined : encode({ cut: parts.filter((part) => cutParts.has(part)) });
    const isNeeded = (index: number, mark = pieceMark(index)) =>
      sent.includes(mark) || cut?.includes(mark) === false || (needsText && !isMediaPiece({ parts }, index));
    return [seq, missing.filter((index) => isNeeded(index))];
  });
  return new Map(needed.filter(([, indexes]) => indexes.length > 0));
}

async function lookUpClips({ branch }: ResolvedOptions, messages: readonly CachedMessage[]): Promise<void> {
  const unknown = messages.filter(({ stored, clip }) => stored.pieces && clip === undefined);
  const clips = await branch.log.cached(
    unknown.map(({ seq }) => `clip/${seq}`),
    CLIP,
  );
  for (const [at, message] of unknown.entries()) message.clip = clips[at] ?? null;
}

/** `messages` with the pieces that `needed` lists by seq. */
async function loadPieces(
  log: Log,
  messages: readonly CachedMessage[],
  needed: ReadonlyMap<number, readonly number[]>,
  loadedFor: Checkpoint | undefined,
): Promise<CachedMessage[]> {
  const isWanted = (seq: number, index: number): boolean => needed.get(seq)?.includes(index) === true;
  const records = messages.filter(({ seq }) => needed.has(seq)).map(({ record }) => record);
  const loaded = new Map((await log.withPieces(records, isWanted)).map((record) => [record.seq, record]));
  return messages.map((one) => {
    const record = loaded.get(one.seq);
    if (!record) return one;
    const missing = one.missing.filter((index) => !isWanted(one.seq, index));
    return new CachedMessage(one.stored, one.prompt, { record, missing, loadedFor, clip: one.clip });
  });
}

interface BuiltFromLog {
  readonly built: BuiltRequest | DueCompaction;
  readonly settings: RequestSettings;
  readonly messages: readonly CachedMessage[];
}

/** Reads the messages `seqs`, as far as they are needed, and builds the request from them. */
export async function buildFromLog(
  cache: ContextCache,
  ofBranch: BranchCache,
  options: ResolvedOptions,
  seqs: readonly number[],
  recorded: Decisions,
): Promise<BuiltFromLog> {
  const { log } = options.branch;
  const { checkpoint } = recorded;
  let messages = await cache.messages(options.branch, seqs);
  const settings = await findSettings(
    options,
    messages.map(({ stored }) => stored),
  );
  const { destination } = settings.route;
  const key = JSON.stringify([destination.codec.format, destination.model, destination.rules]);
  if (ofBranch.destination !== key)
    Object.assign(ofBranch, { destination: key, memo: EMPTY_MEMO, lastCompaction: undefined });

  const clips = new Map<number, readonly StoredCut[]>();
  if (Number.isFinite(settings.policy.maxToolOutputTokens)) {
    const later = messages.filter(({ seq }) => seq > (checkpoint?.through ?? 0));
    await lookUpClips(options, later);
    for (const { seq, clip } of later) if (clip?.key === clipKey(settings)) clips.set(seq, clip.cuts);
  }
  const hasCounts = checkpoint?.countedAs === countingKey(settings.route);
  const isCut = ({ seq }: CachedMessage): boolean =>
    clips.has(seq) ||
    (checkpoint !== undefined && (isFoldedIn(checkpoint.folded, seq) || (hasCounts && cutSeqs(checkpoint).has(seq))));
  const findSpelling = ({ seq, stored }: CachedMessage) => (stored.erased ? undefined : options.resent?.(seq));
  const respell = ({ record }: CachedMessage) =>
    record.erased ? undefined : options.respell?.(record, findCodec(record, options.format).format);
  const isPartial = (message: CachedMessage): boolean => message.missing.length > 0 && !findSpelling(message);

  messages = messages.map((one) =>
    one.stored.pieces && one.loadedFor !== checkpoint && isHeavy(one) && isCut(one) && !clips.has(one.seq)
      ? new CachedMessage(one.stored, one.prompt)
      : one,
  );
  let needed = new Map(
    messages.filter((one) => isPartial(one) && !isCut(one)).map(({ seq, missing }) => [seq, missing]),
  );
  for (;;) {
    if (needed.size > 0) messages = await loadPieces(log, messages, needed, checkpoint);
    ofBranch.hold(messages);

    const entries = messages.map((one) => one.toEntry(log, destination, key, findSpelling(one) ?? respell(one)));
    await loadPageCounts(entries.map(({ original }) => original));
    const erased = messages.filter(({ stored }) => stored.erased).map(({ seq, stored }) => [seq, stored.erased]);
    const decisions = { ...recorded, clips, edits: [...(recorded.edits ?? []), ...erased] };
    const built = buildRequest(entries, { memo: ofBranch.memo, decisions }, settings);
    ofBranch.memo = built.memo;
    const partial = messages.filter(isPartial);
    const needsText = built.kind === "compaction" || options.manual !== undefined || options.readsCutText === true;
    needed = partial.length > 0 ? findNeededPieces(built, partial, needsText) : new Map();
    if (needed.size === 0) return { built, settings, messages };
  }
}
