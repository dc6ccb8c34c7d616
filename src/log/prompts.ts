import { codecFor } from "../formats/codecs.js";
import { Branch } from "./branch.js";
import type { Draft } from "./draft.js";
import type { Incoming } from "./incoming.js";
import type { Log } from "./log.js";
import { type Hashable, hashText, identityText } from "./path-hash.js";
import type { Head } from "./records.js";

/** `given`, or its erased form if it is an opening system message that has been erased. */
export async function recogniseErasedPrompt(log: Log, head: Head, given: Incoming): Promise<Incoming> {
  const stored = (await log.erasures(head))?.prompts[hashText(head.salt, identityText(given))];
  if (!stored) return given;
  const [lane, number] = stored;
  const [record] =
    lane === "prompt" ? await log.read(lane, [number]) : await log.withPieces(await log.read(lane, [number]));
  return record ? { ...given, message: record.message, format: record.format } : given;
}

/**
 * Gives the draft's branch the opening system messages of `history`. One that has changed keeps its seq, so nothing after
 * it moves. Returns each of those as it was and as it is.
 */
export async function replacePrompts(
  log: Log,
  draft: Draft,
  history: readonly Incoming[],
): Promise<[old: Hashable, fresh: Hashable][]> {
  const branch = new Branch(log, draft.head);
  const replaced: [Hashable, Hashable][] = [];
  const { promptLength } = draft.place.path;
  for (const [at, old] of (promptLength > 0 ? await branch.records(promptLength) : []).entries()) {
    const fresh = history[at];
    if (!fresh || identityText(fresh) === identityText(old)) continue;
    const { message, format, metadata, path } = fresh;
    codecFor(format).read(message, path);
    const number = draft.add("prompt", { seq: old.seq, at: Date.now(), format, metadata, message });
    draft.setPlace({ prompts: { ...draft.place.prompts, [old.seq]: number } });
    replaced.push([old, fresh]);
  }
  return replaced;
}
