import type { Branch } from "./branch.js";
import type { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import { type Hashable, hashText, identityText } from "./path-hash.js";
import type { Erasures, MessageRecord } from "./records.js";

/** A stored message, and another way in which a client may spell it now that something has been erased. */
interface ErasedForm {
  readonly record: MessageRecord;
  readonly spelling: Hashable;
}

/**
 * The path hashes that the thread still needs in order to recognise `forms`. `records` are the messages of their
 * branch.
 */
export async function findUnknownForms(
  { log, head }: Branch,
  records: readonly MessageRecord[],
  forms: readonly ErasedForm[],
): Promise<Erasures["paths"]> {
  const known = (await log.erasures(head))?.paths ?? {};
  const hashes = new Map(records.map(({ seq, hash }) => [seq, hash]));
  const promptEnd = records[head.place.path.promptLength - 1]?.seq ?? 0;
  const paths: Erasures["paths"] = {};
  for (const { record, spelling } of forms.filter((form) => form.record.seq > promptEnd)) {
    const hash = hashText(head.salt, (hashes.get(record.parent) ?? "") + identityText(spelling));
    if (hash !== record.hash && known[hash] === undefined) paths[hash] = record.hash;
  }
  return paths;
}

/** Every process has cached what the thread knew before, so this raises the epoch. */
export async function addForms({ log }: Branch, draft: Draft, paths: Erasures["paths"]): Promise<void> {
  const known = await log.erasures(draft.head);
  if (!known) return;
  draft.records.set("erasures", encode({ ...known, paths: { ...paths, ...known.paths } }));
  draft.set({ epoch: draft.head.epoch + 1, summarizing: undefined });
}
