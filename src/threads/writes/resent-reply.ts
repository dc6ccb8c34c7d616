import type { Message } from "../../core/message.js";
import type { Format } from "../../formats/codec.js";
import { codecFor } from "../../formats/codecs.js";
import { readMessage } from "../../formats/request.js";
import { type Branch, listSeqs } from "../../log/branch.js";
import { copyErasedReply } from "../../log/copy-erased-reply.js";
import type { Draft } from "../../log/draft.js";
import type { SharedPath } from "../../log/find-path.js";
import type { Incoming } from "../../log/incoming.js";
import { type PassedReply, readPassedReplies } from "../../log/passed-replies.js";
import type { PathEnd } from "../../log/path-hash.js";
import { BRANCH, type MessageRecord } from "../../log/records.js";
import { type Gist, hashGist, hashOutline, isStartOf, listReplyLengths, readGist } from "../../log/reply-gist.js";
import { type Respelling, respellReply } from "../../log/respell-reply.js";

/** A resent history, of which the thread has the start. */
interface MatchedHistory {
  readonly messages: readonly Incoming[];
  readonly format: Format | undefined;
  readonly paths: readonly PathEnd[];
  readonly shared: SharedPath;
}

/** A stored reply, and the messages of the resent history that repeat it (its `echo`). */
interface Match {
  readonly reply: PassedReply;
  readonly stored: readonly [MessageRecord, ...MessageRecord[]];
  readonly echo: readonly Message[];
  readonly canRespell: boolean;
}

/** Whether no later message or snapshot depends on `reply`, whose first message is `first`. */
async function isLast({ log, head, place, tip }: Branch, { from, to, snapshots }: PassedReply, first: MessageRecord) {
  if ((head.counts.snapshot ?? 0) !== snapshots || (tip >= from && tip < to)) return false;
  return to === (first.branch === place.branch ? tip : (await log.required(`branch/${first.branch}`, BRANCH)).tip);
}

/**
 * Returns the stored messages of `reply` if they are still in the provider's form, and either can be rewritten or hold
 * erased content.
 */
async function readIfOpen(current: Branch, reply: PassedReply): Promise<Omit<Match, "reply" | "echo"> | undefined> {
  const [first, ...rest] = await current.log.read("message", listSeqs([[reply.from, reply.to]], 0, reply.to));
  if (!first || (rest.at(-1) ?? first).hash !== reply.hash) return undefined;
  const [stored, canRespell] = [[first, ...rest] as const, await isLast(current, reply, first)];
  return canRespell || stored.some(({ erased }) => erased) ? { stored, canRespell } : undefined;
}

/**
 * Finds which of `replies` is at the start of `turn`. The most exact comparison goes first, because retried replies may
 * be much alike.
 */
async function findMatch(current: Branch, replies: readonly PassedReply[], turn: readonly Message[]) {
  const echoes = listReplyLengths(turn).map((length) => {
    const gist = readGist(turn.slice(0, length));
    return { echo: turn.slice(0, length), gist, hashes: hashGist(current.head.salt, gist) };
  });
  const find = async (isSame: (reply: PassedReply, one: (typeof echoes)[number]) => boolean | Promise<boolean>) => {
    for (const one of echoes)
      for (const reply of replies) {
        const found = (await isSame(reply, one)) && (await readIfOpen(current, reply));
        if (found) return { reply, ...found, echo: one.echo } satisfies Match;
      }
    return undefined;
  };
  const isCutShort = async ({ from, to }: PassedReply, gist: Gist): Promise<boolean> => {
    const records = await current.read(listSeqs([[from, to]], 0, to));
    const isCutOff = records.some(({ metadata }) => metadata?.cutOff);
    return isCutOff && isStartOf(gist, readGist(records.map((record) => current.toMessage(record))));
  };
  return (
    (await find((reply, { hashes }) => reply.gist[0] === hashes[0])) ??
    (await find((reply, { hashes }) => reply.gist[1] === hashes[1])) ??
    (await find((reply, { gist }) => isCutShort(reply, gist)))
  );
}

/** The stored message that each of the first few in `echo` replaces. Seqs rise along a branch, so the order is kept. */
function pairMessages(salt: string, { reply, stored, echo }: Match): MessageRecord[] {
  if (stored.length === 1 && echo.length === 1) return [...stored];
  const paired: MessageRecord[] = [];
  let next = 0;
  for (const message of echo) {
    const at = reply.outlines.indexOf(hashOutline(salt, message), next);
    const record = stored[at];
    if (!record) break;
    paired.push(record);
    next = at + 1;
  }
  return paired;
}

/**
 * If a resent history diverges from the thread only because the client sends a stored reply in another form, rewrites
 * the reply in that form. Returns whether it did, in which case the history must be matched again.
 */
export async function adoptResentReply(current: Branch, draft: Draft, history: MatchedHistory): Promise<boolean> {
  const { messages, format, paths, shared } = history;
  if (!current.head.counts.reply) return false;
  const read = (at: number): Message | undefined => {
    const one = messages[at];
    return one && readMessage(codecFor(one.format ?? format), one.message, at + 1, one.path);
  };
  // A reply may start before the first difference, because its first messages may match as stored. A request may also
  // end with a reply.
  const starts: number[] = [];
  for (let at = shared.count; at > 0; at--) {
    if (read(at)?.role === "assistant") starts.push(at);
    else if (at < shared.count) break;
  }
  const hashes = starts.map((start) => paths[start - 1]?.hash ?? "");
  for (const [index, noted] of (await readPassedReplies(current.log, hashes)).entries()) {
    const start = starts[index] ?? 0;
    const isExact = ({ from, to, hash }: PassedReply) => paths[start + to - from]?.hash === hash;
    if (noted.length === 0 || noted.some(isExact)) continue;
    const turn = messages.slice(start).flatMap((_, at) => read(start + at) ?? []);
    const match = await findMatch(current, noted, turn);
    // If another branch already has the start of this history's reply, the stored reply must not be rewritten to match
    // it.
    if (!match || (shared.count > start && (shared.seq < match.reply.from || shared.seq > match.reply.to))) continue;
    const paired = pairMessages(current.head.salt, match);
    const respellings = match.echo.flatMap(({ role }, at): Respelling[] => {
      const [one, end] = [messages[start + at], paths[start + at]];
      const more = { isResult: role !== "assistant", replaces: paired[at] };
      return one && end ? [{ message: one.message, format: one.format ?? format, end, ...more }] : [];
    });
    if (match.canRespell) await respellReply(current.log, draft, match.stored, respellings);
    // The thread already has a copy of the whole reply in the client's form.
    else if (shared.count >= start + match.echo.length) continue;
    else await copyErasedReply(current.log, draft, match.stored[0], respellings);
    return true;
  }
  return false;
}
