// A digest is about as large as the messages between two compactions, and much of it is the one before. So each is stored
// as its changes from that one, its **base**.
import type { Draft } from "./draft.js";
import type { Log } from "./log.js";
import { packText, unpackText } from "./packed-text.js";

/** After so many, one is stored with no base. This bounds what a new process reads, and what one damaged record costs. */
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
      // If an erasure has just taken it, the head will show that.
      await log.head();
      throw log.damaged("digest", numbers[at] ?? 0, "damaged", cause);
    }
  return { text, chain };
}
