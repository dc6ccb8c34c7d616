// Importing into a thread that has some of the conversation already.
import { ThreadfoldError } from "../../core/errors.js";
import { withoutUndefined } from "../../core/json.js";
import { quoted } from "../../core/text.js";
import { sameValue } from "../../core/values.js";
import { codecFor } from "../../formats/codecs.js";
import { readMessage } from "../../formats/request.js";
import { addMessages } from "../../log/add-messages.js";
import { addAgentCompactions, readAgentCompactions } from "../../log/agent-compactions.js";
import { Branch } from "../../log/branch.js";
import type { Draft } from "../../log/draft.js";
import { findSharedPath, type SharedPath } from "../../log/find-path.js";
import type { Incoming } from "../../log/incoming.js";
import type { Log } from "../../log/log.js";
import { extendHash, type Hashable, type PathEnd } from "../../log/path-hash.js";
import { branchAt, changeAt, leavePlace, rewindTo } from "../../log/places.js";
import { EMPTY_PATH, type MessageRecord, newestSeq } from "../../log/records.js";
import type { ThreadOptions } from "../options.js";
import { readBody } from "./body.js";
import { checkThreadOptions, type ImportedHistory, type ImportSource } from "./import.js";
import { applyGiven } from "./reopen.js";
import { readSettings } from "./settings.js";

interface Match {
  readonly messages: readonly Incoming[];
  readonly shared: SharedPath;
}

const roleOf = ({ format, message }: Hashable): string => readMessage(codecFor(format), message, 1, "message").role;

/** The branches of one log share their first messages, which are hashed only once. */
const knownPaths = new WeakMap<Incoming, PathEnd>();

async function findShared(current: Branch, messages: readonly Incoming[], known: WeakMap<Incoming, PathEnd>) {
  const hashing = { salt: current.head.salt, erasures: await current.log.erasures(current.head) };
  let path: PathEnd = EMPTY_PATH;
  const paths = messages.map((message) => {
    path = known.get(message) ?? extendHash(hashing, path, message);
    known.set(message, path);
    return path;
  });
  return findSharedPath(current, paths);
}

/** Returns the messages with erased content that are not on the path to `seq`, newest first. */
async function listErasedElsewhere(current: Branch, seq: number): Promise<MessageRecord[]> {
  const indexOf = await (await branchAt(current, seq)).indexFinder();
  const seqs = Array.from({ length: newestSeq(current.head) }, (_, at) => at + 1).filter((one) => indexOf(one) < 0);
  const records = await current.log.read("message", seqs);
  return current.log.withPieces(records.filter(({ erased }) => erased).reverse());
}

/**
 * Matches an imported history against the thread. An erased message is recognised by its path hash only while the
 * imported log has it, and everything before it, unchanged. A reply may have grown since, so past the shared prefix an
 * erased message is recognised by its time and role, and keeps its stored form.
 */
async function match(current: Branch, given: readonly Incoming[]): Promise<Match> {
  const shared = await findShared(current, given, knownPaths);
  if (current.head.epoch === 0 || shared.count === given.length) return { messages: given, shared };
  const erased = await listErasedElsewhere(current, shared.seq);
  const messages = given.map((one, index) => {
    const at = index < shared.count ? -1 : erased.findIndex((old) => old.at === one.at && roleOf(old) === roleOf(one));
    const [found] = at < 0 ? [] : erased.splice(at, 1);
    return found ? { ...one, message: found.message, format: found.format, metadata: found.metadata } : one;
  });
  return { messages, shared: await findShared(current, messages, new WeakMap()) };
}

/** An id may be reused by mistake, and another conversation must not overwrite its thread. */
function checkSameConversation({ head, count, tip }: Branch, { messages, shared }: Match, source: ImportSource): void {
  const isSameSession = source.session !== undefined && source.session === head.imported?.session;
  const goesOn = shared.seq === tip && shared.count === count;
  const sharesReply = () => messages.slice(0, shared.count).some((one) => roleOf(one) === "assistant");
  if (isSameSession || goesOn || shared.count === messages.length || (head.imported && sharesReply())) return;
  throw new ThreadfoldError(
    "conflict",
    `There is already a thread ${quoted(head.id)}, which holds another conversation. Choose another id.`,
  );
}

/** Runs `add` at `seq`, and leaves the current branch as it is. */
async function addAside(log: Log, draft: Draft, seq: number, add: () => void): Promise<void> {
  if (seq !== draft.tip) return changeAt(log, draft, seq, add);
  const { place } = draft;
  add();
  leavePlace(draft);
  draft.set({ place: { ...place, branch: undefined } });
}

/** Adds what is new of a history, and returns the seq of its last message. */
async function addHistory(
  current: Branch,
  draft: Draft,
  { messages, shared, compactions = [] }: Match & ImportedHistory,
  becomesCurrent: boolean,
): Promise<number> {
  const { log, head } = current;
  const [added, erasures] = [messages.slice(shared.count), await log.erasures(head)];
  const add = () => {
    // A log's replies answered its agent's requests, and none of ours.
    if (added.length > 0) draft.setPlace({ terms: undefined });
    addMessages(draft, added, erasures);
  };
  if (becomesCurrent) await rewindTo(log, draft, shared.seq).then(add);
  else if (added.length > 0) await addAside(log, draft, shared.seq, add);
  if (compactions.length > 0) {
    const seqs = [
      ...(await (await branchAt(current, shared.seq)).seqs()),
      ...added.map((_, at) => newestSeq(head) + at + 1),
    ];
    addAgentCompactions(draft, compactions, seqs, await readAgentCompactions(log, head));
  }
  return added.length > 0 ? newestSeq(draft.head) : shared.seq;
}

/**
 * Adds what the thread lacks of a log's live branch, and returns how many messages that is. The thread follows the log
 * when that has changed. An older copy of the log, or the same one again, leaves it on the branch where it is.
 */
export function catchUp(
  log: Log,
  history: ImportedHistory,
  source: ImportSource,
  options: ThreadOptions,
): Promise<number> {
  checkThreadOptions(options);
  return log.commit(async (draft) => {
    const current = new Branch(log, draft.head);
    const found = await match(current, history.messages);
    checkSameConversation(current, found, source);
    const { imported: before, epoch } = draft.head;
    const added = found.messages.length - found.shared.count;
    const age = before ? before.updatedAt - source.updatedAt : 0;
    const isShorter = age === 0 && source.records < (before?.records ?? 0);
    const isOlder = age > 0 || (added === 0 && isShorter);
    const moves = !isOlder && (added > 0 || (before !== undefined && found.shared.seq !== before.tip));
    const tip = await addHistory(current, draft, { ...history, ...found }, moves);

    if (before && before.part !== source.part) draft.set({ clientRestarts: true });
    const imported = { ...source, tip };
    if (!isOlder && !sameValue(withoutUndefined(imported), before)) draft.set({ imported });
    // An erasure may have taken something from a title.
    const metadata = isOlder || epoch > 0 ? undefined : options.metadata;
    const given = readSettings({ ...options, metadata, format: moves ? options.format : undefined });
    const body = moves && options.body ? readBody({ ...options.body }, options.format) : undefined;
    await applyGiven(log, draft, given, body);
    return added;
  });
}

/** Adds what the thread lacks of a branch that its log has abandoned, and returns how many messages that is. */
export const addAbandoned = (log: Log, history: ImportedHistory): Promise<number> =>
  log.commit(async (draft) => {
    const current = new Branch(log, draft.head);
    const found = await match(current, history.messages);
    await addHistory(current, draft, { ...history, ...found }, false);
    return found.messages.length - found.shared.count;
  });
