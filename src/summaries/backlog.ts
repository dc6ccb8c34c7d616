import type { Message } from "../core/message.js";
import { pageOf } from "../tokens/page.js";
import type { CountText } from "../tokens/tokenizer.js";
import { clipToTokens, renderEntry } from "./prompt.js";

/** Longer transcripts are slow to answer, whatever the summarizer's window. */
export const MAX_WINDOW = 64_000;

/** A message that needs more chunks than this is clipped, so that one pasted file cannot run up the calls. */
const MAX_CHUNKS_OF_MESSAGE = 8;

interface Entry {
  readonly seq: number;
  readonly text: string;
  readonly tokens: number;
  /** More of the same message follows. */
  readonly isPartial?: boolean;
}

/** The messages that are still to be summarized. It reads only as far as the next chunk needs. */
export class Backlog {
  readonly #waiting: Entry[] = [];
  readonly #messages: AsyncIterator<Message>;
  readonly #count: CountText;

  constructor(messages: AsyncIterable<Message>, count: CountText) {
    this.#messages = messages[Symbol.asyncIterator]();
    this.#count = count;
  }

  /** The next messages that fit in `maxTokens`, or the first piece of one that is larger by itself. */
  async peek(maxTokens: number): Promise<Entry[]> {
    const chunk: Entry[] = [];
    for (let tokens = 0; ; ) {
      const next = this.#waiting[chunk.length] ?? (await this.#read());
      if (!next) return chunk;
      tokens += next.tokens;
      if (tokens <= maxTokens) chunk.push(next);
      else return chunk.length > 0 ? chunk : [this.#split(next, maxTokens)];
    }
  }

  /** Whether anything follows the `length` entries that `peek` last returned. */
  hasMoreThan(length: number): boolean {
    return this.#waiting.length > length;
  }

  drop(length: number): void {
    this.#waiting.splice(0, length);
  }

  #entry(seq: number, text: string, isPartial?: boolean): Entry {
    return { seq, text, tokens: this.#count(text) + 1, isPartial };
  }

  #split({ seq, text: whole, isPartial }: Entry, maxTokens: number): Entry {
    const text = clipToTokens(whole, MAX_CHUNKS_OF_MESSAGE * maxTokens, this.#count);
    const page = pageOf(text, maxTokens - 1, this.#count);
    const rest = page === text ? [] : [this.#entry(seq, `(#${seq} goes on)\n${text.slice(page.length)}`, isPartial)];
    const first = this.#entry(seq, page, rest.length > 0 || isPartial);
    this.#waiting.splice(0, 1, first, ...rest);
    return first;
  }

  async #read(): Promise<Entry | undefined> {
    const { done, value } = await this.#messages.next();
    if (done) return undefined;
    this.#waiting.push(
      this.#entry(
        value.seq,
        clipToTokens(renderEntry(value, this.#count), MAX_CHUNKS_OF_MESSAGE * MAX_WINDOW, this.#count),
      ),
    );
    return this.#waiting.at(-1);
  }
}
