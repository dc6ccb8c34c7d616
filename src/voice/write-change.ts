import { addMessages, type Branch, type Draft, type Incoming, newestSeq, rewindTo } from "../log/index.js";
import { applyEdits, type Change, type Edit, listNamed } from "./edits.js";
import { changePins, readPrompt, writePrompt } from "./prompt.js";

/** The call's id for each of its messages in one thread, by seq. */
export type MessageIds = ReadonlyMap<number, number>;

type Item = Incoming & { readonly id: number | undefined; readonly parent?: number };

/** The end of the branch, from the first message that `edits` name. */
async function readEnd(branch: Branch, edits: readonly Edit[], ids: MessageIds): Promise<Item[]> {
  const named = listNamed(edits);
  if (named.size === 0) return [];
  const { pinned: pinnedSeqs = [] } = branch.head.settings.policy ?? {};
  const items: Item[] = [];
  for await (const { seq, parent, message, format, at, metadata, pinned } of branch.recordsBack()) {
    const id = ids.get(seq);
    // A message that is written again gets another seq, which the policy does not name.
    const isPinned = pinned || pinnedSeqs.includes(seq) || undefined;
    items.push({ id, parent, message, format, at, metadata, pinned: isPinned, path: "message" });
    if (id !== undefined && named.delete(id) && named.size === 0) break;
  }
  return items.reverse();
}

async function rewindKeepingPrompt({ log, place }: Branch, draft: Draft, seq: number): Promise<void> {
  await rewindTo(log, draft, seq);
  draft.setPlace({ prompts: place.prompts });
}

/**
 * Rewinds to the first message that changes, and adds the rest again. That rest is taken from the thread, and not from
 * the call, so what was appended from outside stays and what was erased does not come back.
 */
async function writeEdits(
  branch: Branch,
  draft: Draft,
  { edits, at }: Extract<Change, { kind: "edit" }>,
  ids: MessageIds,
): Promise<MessageIds> {
  const before = await readEnd(branch, edits, ids);
  const after = applyEdits<Item>(before, edits, (id, message) => ({
    id,
    message: { ...message },
    format: "openai-chat",
    at,
    path: "message",
  }));
  const changed = before.findIndex((item, index) => item !== after[index]);
  const keep = before[changed]?.parent;
  if (keep !== undefined) await rewindKeepingPrompt(branch, draft, keep);
  const added = after.slice(changed < 0 ? before.length : changed);
  const firstSeq = newestSeq(draft.head) + 1;
  // A call builds its requests from its local copy, so these replies answer none of the stored thread's requests.
  if (draft.place.terms) draft.setPlace({ terms: undefined });
  addMessages(draft, added, await branch.log.erasures(draft.head));
  return new Map(added.flatMap(({ id }, index) => (id === undefined ? [] : [[firstSeq + index, id]])));
}

/** Adds `change` to a draft that is at `branch`. Returns the ids of the messages that it wrote. */
export async function writeChange(branch: Branch, draft: Draft, change: Change, ids: MessageIds): Promise<MessageIds> {
  if (change.kind === "edit") return writeEdits(branch, draft, change, ids);
  const prompt = changePins(await readPrompt(branch), change);
  if (change.kind === "reset") {
    const [promptSeq = 0] = await branch.seqs({}, 1);
    await rewindKeepingPrompt(branch, draft, promptSeq);
  }
  await writePrompt(branch.log, draft, prompt);
  return new Map();
}
