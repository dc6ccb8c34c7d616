import type { JsonObject } from "../../core/json.js";
import type { Message, Part } from "../../core/message.js";
import type { Format } from "../../formats/codec.js";
import { CODECS } from "../../formats/codecs.js";
import type { CutOff } from "../../formats/replies/assembler.js";
import { readMessage } from "../../formats/request.js";
import { addMessages } from "../../log/add-messages.js";
import { Branch, listSeqs } from "../../log/branch.js";
import { copyField } from "../../log/check-fields.js";
import type { Draft } from "../../log/draft.js";
import { type Incoming, readBatch, sendable } from "../../log/incoming.js";
import { PAGE_SIZE } from "../../log/log.js";
import { notePassedReplies, readPassedReplies } from "../../log/passed-replies.js";
import { hashPaths, pathName } from "../../log/path-hash.js";
import { findBranchEnd, rewindTo, savePlace } from "../../log/places.js";
import { newestSeq } from "../../log/records.js";
import { hashGist, hashOutline, listReplyLengths, readGist } from "../../log/reply-gist.js";
import { changeAfterRequest, changeAtRequest, type RequestId } from "../../log/setups.js";
import type { Session } from "../sessions.js";
import { withStamp } from "./stamp-reply.js";
import { addUsage } from "./usage.js";

/** A reply as its provider sent it, on its way through the proxy to a client that will resend it in its own form. */
export interface PassingReply {
  readonly messages: readonly JsonObject[];
  readonly format: Format;
  readonly cutOff?: CutOff;
  readonly usage?: JsonObject;
}

/** A request, with the thread's epoch and newest seq at its time. */
export interface AnsweredRequest extends RequestId {
  readonly epoch: number;
  readonly lastSeq: number;
}

const saysSomething = (part: Part): boolean =>
  part.type === "text" ? part.text.trim() !== "" : part.type !== "reasoning";

/** Whether the client's next request arrived first, and already stored this reply in the client's form. */
async function isResentAlready(current: Branch, request: AnsweredRequest, gist: readonly string[]): Promise<boolean> {
  const newest = newestSeq(current.head);
  const since = listSeqs([[1, newest]], Math.max(request.lastSeq, newest - PAGE_SIZE), PAGE_SIZE);
  for (const { seq, parent, fromProvider } of await current.log.read("message", since)) {
    if (parent !== request.seq || fromProvider) continue;
    const branch = current.at((await findBranchEnd(current, seq)).place);
    const turn: Message[] = [];
    for await (const message of branch.messages({ after: request.seq })) turn.push(message);
    const hashes = listReplyLengths(turn).map((length) => hashGist(current.head.salt, readGist(turn.slice(0, length))));
    if (hashes.some((pair) => pair.some((hash, at) => hash === gist[at]))) return true;
  }
  return false;
}

/**
 * If an identical reply is stored after the request whose path has `hash`, returns its last seq. A stored reply that
 * was cut off does not match a complete one.
 */
async function findSame({ log, head }: Branch, hash: string, messages: readonly Incoming[], cutOff?: CutOff) {
  const hashing = { salt: head.salt, erasures: await log.erasures(head) };
  const end = hashPaths(hashing, { hash, count: 1, promptLength: 0 }, messages).at(-1);
  const seq = Number((await log.texts([pathName(end?.hash ?? "")]))[0]);
  return seq > 0 && (cutOff || !(await log.readOne("message", seq)).metadata?.cutOff) ? seq : undefined;
}

/**
 * Stores a reply after its request, with its usage, in one write. One with nothing but reasoning stores only the usage.
 */
export async function storePassedReply(session: Session, reply: PassingReply, request: AnsweredRequest): Promise<void> {
  const { log } = session;
  const { format, cutOff } = reply;
  const usage = reply.usage && copyField(reply.usage, "usage");
  const given = reply.messages.map((message) => sendable(message, format));
  const messages = readBatch(given, format, "reply").messages.map(
    (one): Incoming => ({ ...one, metadata: cutOff && { cutOff }, fromProvider: true }),
  );
  const readings = messages.map(({ message, path }) => readMessage(CODECS[format], message, 1, path));
  const isEmpty = !readings.some(({ parts }) => parts.some(saysSomething));
  if (isEmpty && !usage) return;

  await log.commit(async (draft: Draft) => {
    const current = new Branch(log, draft.head);
    const { salt, epoch, counts } = draft.head;
    const recordUsage = () => usage && addUsage(session, draft, usage, request.seq);
    const storeOnlyUsage = async () => usage && changeAfterRequest(log, draft, request, recordUsage);
    const gist = hashGist(salt, readGist(readings));
    // The model had read what has been erased since, and may have repeated it.
    if (isEmpty || epoch !== request.epoch || (await isResentAlready(current, request, gist))) return storeOnlyUsage();

    const { hash } = await log.readOne("message", request.seq);
    const [others = []] = await readPassedReplies(log, [hash]);
    // The reply to a retry takes over from that to the first try, which may have been stored while it was on its way.
    const takesOver = !cutOff && others.some(({ to }) => to === draft.tip);
    const same = await findSame(current, hash, messages, cutOff);
    if (same) {
      const isAwaited = takesOver || draft.tip === request.seq;
      await storeOnlyUsage();
      return isAwaited ? rewindTo(log, draft, same) : undefined;
    }
    if (takesOver) await rewindTo(log, draft, request.seq);
    await changeAtRequest(log, draft, request, async ({ updates }) => {
      await recordUsage();
      const from = newestSeq(draft.head) + 1;
      savePlace(draft, { updates, lastSeq: from - 1 + messages.length });
      addMessages(draft, withStamp(messages, request.stamp), await log.erasures(draft.head));
      const outlines = readings.map((message) => hashOutline(salt, message));
      const stored = { from, to: draft.tip, hash: draft.place.path.hash, snapshots: counts.snapshot ?? 0 };
      notePassedReplies(draft, hash, [{ ...stored, gist, outlines }, ...others]);
    });
  });
}
