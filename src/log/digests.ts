// A digest is about as large as the messages between two compactions, and mostly repeats the previous digest. So each
// digest is stored as a delta from the previous one, which is called its base.
import type { Draft } from "./draft.js";
import type { Log } from "./log.js";
import { packText, unpackText } from "./packed-text.js";

/**
 * After this many deltas, a digest is stored whole. That bounds what a new process reads, and what one damaged record
 * costs.
 */
const MAX_CHAIN = 16;

export interface StoredDigest {
  readonly text: string;
  /** The records that its text is put together from, oldest first. The last is its own. */
  readonly chain: readonly number[];
}

/** `through` is the last message that its checkpoint decided about. */
export function addDigest(draft: Draft, text: string, through: number, previous?: StoredDigest): StoredDigest {
  const base = previous && previous.chain.length < MAX_CHAIN ? previous : { text: "", chain: [] };
  const number = draft.add("digest", { through, bases: [...base.chain], packed: packText(text, base.text) });
  return { text, chain: [...base.chain, number] };
}

/**
 * Reads only the part of `chain` that follows `known`, if that is one of its bases.
 *
 * @throws {ThreadfoldError} `store_damaged`.
 */
export async function readDigest(log: Log, chain: readonly number[], known?: StoredDigest): Promise<StoredDigest> {
  const base = known?.chain.every((number, at) => number === chain[at]) ? known : { text: "", chain: [] };
  const numbers = chain.slice(base.chain.length);
  let { text } = base;
  for (const [at, { packed }] of (await log.read("digest", numbers)).entries())
    try {
      if (!packed) throw new Error("it has been erased");
      text = unpackText(packed, text);
    } catch (cause) {
      // A concurrent erasure also empties digests. Reading the head throws a different error in that case.
      await log.head();
      throw log.damaged("digest", numbers[at] ?? 0, "damaged", cause);
    }
  return { text, chain };
}
