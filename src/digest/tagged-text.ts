/** A block in tags, or the text between two such blocks. */
interface Block {
  readonly tag?: string;
  /** The block's text, including its tags. */
  readonly text: string;
  /** Whether this may really be inside an earlier block, because that block's closing tag appears more than once. */
  readonly isDoubtful: boolean;
}

/** A harness wraps its notes in a few blocks at most. */
const MAX_BLOCKS = 30;

/** A shorter block in the middle of a line is markup that the writer is talking about. */
const MIN_INLINE_CHARS = 60;

/** Splits a text at its outermost tags. */
export function splitBlocks(text: string): Block[] {
  const blocks: Block[] = [];
  const opening = /<([a-z][\w-]{2,40})(?: [^<>\n]{0,300})?>/gi;
  let [from, isDoubtful] = [0, false];
  for (let tries = 0, match = opening.exec(text); match && tries < MAX_BLOCKS; tries++, match = opening.exec(text)) {
    const { index: start, 1: tag } = match;
    const closing = `</${tag}>`;
    const end = text.indexOf(closing, start) + closing.length;
    const startsLine = start === from || /^$|\n/.test(text.slice(Math.max(from, start - 2), start).replace(/ /g, ""));
    if (end < closing.length || (!startsLine && end - start < MIN_INLINE_CHARS)) continue;
    blocks.push({ text: text.slice(from, start), isDoubtful }, { tag, text: text.slice(start, end), isDoubtful });
    isDoubtful ||= text.includes(closing, end);
    from = opening.lastIndex = end;
  }
  // A harness closes whatever it quotes, so the text after the very last closing tag is not quoted.
  const rest = text.slice(from);
  const tail = isDoubtful ? rest.indexOf(">", rest.includes("</") ? rest.lastIndexOf("</") : rest.length) + 1 : 0;
  blocks.push({ text: rest.slice(0, tail), isDoubtful }, { text: rest.slice(tail), isDoubtful: false });
  return blocks.filter((block) => block.text.trim() !== "");
}
