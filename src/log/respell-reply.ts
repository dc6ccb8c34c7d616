// The proxy stores a reply in the provider's spelling. When the client first resends it, it is rewritten in the
// client's spelling and keeps its seqs, as if it had come from the client. This happens only while no message follows
// the reply.
import { parseHandle } from "../core/handles.js";
import { codecFor } from "../formats/codecs.js";
import { eraseParts } from "../formats/erase/erase-parts.js";
import { extendPath, writeMessage } from "./add-messages.js";
import { Branch } from "./branch.js";
import type { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import type { Log } from "./log.js";
import { extendHash, type Hashable, type PathEnd, pathName } from "./path-hash.js";
import { changeAt, findPlace } from "./places.js";
import type { MessageRecord, Place, SavedPlace } from "./records.js";

/** One message of the reply as the client has it. */
export interface Respelling extends Hashable {
  readonly end: PathEnd;
  /** It is no part of the reply, but a result that the client has put between its calls. */
  readonly isResult: boolean;
  /** The stored message that it replaces. Without one, it is added. */
  readonly replaces?: MessageRecord;
}

/** Empties a message that the client has split up or left out, and moves it to a branch that is not listed. */
function blankAndUnlist(draft: Draft, request: SavedPlace, record: MessageRecord, parent: number): void {
  const { seq, at, pieces } = record;
  const content = { format: "openai-chat", message: { role: "assistant", content: "" } } as const;
  const end = extendHash(draft.head, request.place.path, content);
  const branch = draft.takeNumber("branch");
  const place: Place = { ...request.place, path: extendPath(draft, request.place.path, seq, end), branch };
  writeMessage(draft, { seq, parent, branch, hash: end.hash, at, pieces, ...content });
  draft.records.set(`place/${seq}`, encode({ ...request, place }));
  draft.records.set(`branch/${branch}`, encode({ tip: seq, count: end.count, updatedAt: at, unlisted: true }));
}

/** Cuts name parts by their positions, which another spelling may change. */
async function hasCutsFrom(log: Log, { checkpoint }: Place, seq: number): Promise<boolean> {
  const slots = checkpoint === undefined ? [] : (await log.readOne("checkpoint", checkpoint)).slots;
  return slots.some(({ cuts = [] }) => cuts.some(({ handle }) => (parseHandle(handle)?.from ?? 0) >= seq));
}

/** Replaces `stored`, which are the messages of a reply at the end of a branch. What was erased from them stays erased. */
export async function respellReply(
  log: Log,
  draft: Draft,
  stored: readonly [MessageRecord, ...MessageRecord[]],
  respellings: readonly Respelling[],
): Promise<void> {
  const [first] = stored;
  const { branch, at, metadata } = first;
  const request = await findPlace(new Branch(log, draft.head), first.parent);
  const leftOut = stored.filter((record) => !respellings.some(({ replaces }) => replaces === record));
  // Nothing says where in the new messages the erased words are.
  const erased = leftOut.find((record) => record.erased)?.erased;
  for (const { hash } of stored) draft.records.set(pathName(hash), "");

  await changeAt(log, draft, stored.at(-1)?.seq ?? first.seq, async ({ place }) => {
    const keepsDecisions = leftOut.length === 0 && !(await hasCutsFrom(log, place, first.seq));
    draft.set({ place: { ...(keepsDecisions ? place : request.place), path: request.place.path, branch } });
    for (const { message, format, end, isResult, replaces } of respellings) {
      const seq = replaces?.seq ?? draft.takeNumber("message");
      const stamp = draft.tip === first.parent ? first.request : undefined;
      const links = { seq, parent: draft.tip, branch, hash: end.hash, request: stamp, fromProvider: undefined };
      if (replaces?.erased) draft.records.set(`message/${seq}`, encode({ ...replaces, ...links }));
      else if (replaces) writeMessage(draft, { ...replaces, ...links, message });
      else if (isResult) writeMessage(draft, { ...links, at: Date.now(), format, message });
      else {
        const kept = erased ? eraseParts(message, codecFor(format)) : message;
        writeMessage(draft, { ...links, at, format, metadata, erased, message: kept });
      }
      draft.records.set(pathName(end.hash), String(seq));
      draft.setPlace({ path: extendPath(draft, draft.place.path, seq, end) });
    }
  });
  for (const record of leftOut) blankAndUnlist(draft, request, record, first.parent);
  if (leftOut.length > 0 || respellings.some(({ replaces }) => !replaces)) draft.raiseVersion();
}
