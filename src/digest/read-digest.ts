// Parses a written digest, to find what it says about one message.
import { covers } from "../core/handles.js";

/**
 * Matches a line and any fenced block below it. Quoted text is always on one line or inside a fence, so it never starts
 * an entry.
 */
const ENTRY = /^(?:## (?<title>.*)|(?<handle>#\d\S*).*)(?:\n(?<fence>`{3,})\n(?<block>[\s\S]*?)\n\k<fence>$)?/gm;

interface Mention {
  readonly kind: "digest" | "summary";
  readonly text: string;
}

/** The entries that quote the message `seq`, and a model's summary if that covers it. */
export function findInDigest(digest: string, seq: number): Mention[] {
  return [...digest.matchAll(ENTRY)].flatMap(({ 0: text, groups: { title, handle, block } = {} }): Mention[] => {
    if (covers(handle ?? "", seq)) return [{ kind: "digest", text }];
    return block !== undefined && covers(title?.match(/#[\d-]+/)?.[0] ?? "", seq)
      ? [{ kind: "summary", text: block }]
      : [];
  });
}
