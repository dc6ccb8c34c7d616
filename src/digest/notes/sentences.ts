import { head, oneLine } from "../../core/text.js";
import type { HasCue } from "../../search/cues.js";

/** A sentence, a heading, or an item of a list. */
export interface Sentence {
  readonly text: string;
  /** The index of the sentence without which this one would mislead, such as the line that introduces its list. */
  readonly parent?: number;
  /** Whether it only introduces what follows, as a heading does. */
  readonly isLeadIn: boolean;
  readonly isListItem: boolean;
  readonly isQuestion: boolean;
  /** Whether a block of code or a quotation was left out just before it. */
  readonly followsGap: boolean;
}

/** A sentence with its position in the message, its cue words and its terms. */
export interface AnalyzedSentence extends Sentence {
  readonly index: number;
  readonly count: number;
  readonly has: HasCue;
  readonly terms: readonly string[];
  /** The share of its terms that also appear in the other speaker's message in the same turn. */
  readonly echo: number;
}

export interface Prose {
  readonly sentences: readonly Sentence[];
  /** Whether something after the last sentence was left out. */
  readonly endsInGap: boolean;
}

/** Only this many lines of a message are read, half from each end, so that a huge paste does not slow a compaction. */
const MAX_LINES = 300;
const MAX_LINE_CHARS = 6000;

/**
 * A full stop does not end a sentence before a lowercase letter, or after an initial, a title or an ordinal such as "9.
 * März".
 */
export const SENTENCE_END =
  /(?<=\.["”')*]{0,2})(?<!(?:^|[ (])(?:\d{1,2}|\p{L}|Mrs?|Ms|Dr|St|Nr|vs|e\.g|i\.e)\.) (?!\p{Ll})|(?<=[!?؟।]["”')*]{0,2}) |(?<=[。！？])(?![」』”）])/u;

/** A longer sentence is quoted in pieces, which end between words where there are any. */
const PIECE = /\S.{0,399}(?= |$)|\S.{0,399}/gu;
const MAX_SENTENCE_CHARS = 400;

const FENCE = /^ {0,12}(`{3,}|~{3,}|""")[^`"]{0,200}$/;
const LIST_ITEM = /^( {0,12})(?:[-*•+]|\d{1,2}[.)]) /;
const HEADING = /^#{1,6} |^\*\*[^*]{1,80}\*\*:?$/;
const ENDS_IN_COLON = /[:：]\*{0,2}$/;
const QUESTION = /[?？؟][\s"”')*\p{Cf}]{0,4}$|^\p{Cf}?¿|\p{sc=Greek};$|か。$/u;
export const isQuestion = (sentence: string): boolean => QUESTION.test(sentence);
const HAS_WORD = /[\p{L}\p{N}]/u;

/** The target of a Markdown link to a local file. It is dropped, because the link's text already names the file. */
const LOCAL_LINK = /\]\(\/[^\s)]{20,400}\)/g;

/** The writer's own lines, with `undefined` where code, a quotation or excess lines are left out. */
function ownLines(text: string): (string | undefined)[] {
  const lines: (string | undefined)[] = [];
  let fence: string | undefined;
  for (const line of text.split("\n")) {
    const marks = FENCE.exec(line)?.[1];
    const previous = lines.at(-1);
    if (fence !== undefined) {
      if (marks?.startsWith(fence)) fence = undefined;
    } else if (marks !== undefined || line.startsWith(">")) {
      fence = marks;
      lines.push(undefined);
    } else if (line.length > MAX_LINE_CHARS) lines.push(head(line, MAX_LINE_CHARS), undefined);
    else if (previous && isWrapped(previous, line)) lines[lines.length - 1] = `${previous} ${line}`;
    else lines.push(line);
  }
  return lines.length <= MAX_LINES ? lines : lines.toSpliced(MAX_LINES / 2, lines.length - MAX_LINES, undefined);
}

/** Whether a terminal or a mail program wrapped one sentence across these two lines. */
const isWrapped = (line: string, next: string): boolean =>
  line.length > 60 && line.length < 1000 && /[\p{L},]$/u.test(line.slice(-2)) && /^ {0,12}\p{Ll}{1,30} /u.test(next);

/** Splits Markdown or plain text in any language. Blocks of code and quotations are not the writer's own sentences. */
export function splitProse(text: string): Prose {
  const sentences: Sentence[] = [];
  /** The lead-in and the items that enclose the current line, outermost first. */
  let enclosing: { readonly indent: number; readonly index: number }[] = [];
  let followsGap = false;
  for (const line of ownLines(text)) {
    if (line === undefined) followsGap = true;
    if (line === undefined || !HAS_WORD.test(line)) continue;
    const isRow = line.startsWith("|");
    const indent = isRow ? 0 : LIST_ITEM.exec(line)?.[1]?.length;
    const isListItem = indent !== undefined;
    const isUnderLeadIn = sentences.at(-1)?.isLeadIn === true && !followsGap && !HEADING.test(line);
    const outer = enclosing.filter((one) => one.indent < (indent ?? (isUnderLeadIn ? 0 : -1)));
    const first = sentences.length;
    for (const sentence of oneLine(line.replace(LOCAL_LINK, "](…)")).split(SENTENCE_END)) {
      const pieces = sentence.length > MAX_SENTENCE_CHARS ? (sentence.match(PIECE) ?? []) : [sentence];
      for (const [at, piece] of pieces.entries()) {
        const text = piece.trim();
        if (text === "") continue;
        const isLater = sentences.length > first;
        const parent =
          at > 0 ? sentences.length - 1 : isListItem && isLater ? first : isLater ? undefined : outer.at(-1)?.index;
        const isLeadIn = HEADING.test(text) || ENDS_IN_COLON.test(text.slice(-4));
        sentences.push({ text, parent, isLeadIn, isListItem, isQuestion: QUESTION.test(sentence), followsGap });
        followsGap = false;
      }
    }
    const last = sentences.length - 1;
    const isTableHead = isRow && !sentences[first - 1]?.text.startsWith("|");
    if (isTableHead || (!isListItem && sentences[last]?.isLeadIn)) enclosing = [{ indent: -1, index: last }];
    else enclosing = indent === undefined ? [] : [...outer, { indent, index: first }];
  }
  return { sentences, endsInGap: followsGap };
}
