import type { Message } from "../core/message.js";
import type { CountText } from "../tokens/tokenizer.js";
import { entryOf, within } from "./prompt.js";

/** Longer transcripts are slow to answer, whatever the summarizer's window. */
export const MAX_WINDOW = 64_000;

interface Entry {
  readonly seq: number;
  readonly text: string;
  readonly tokens: number;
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

  /** The next messages that fit in `maxTokens`. One that is larger by itself is clipped. */
  async peek(maxTokens: number): Promise<Entry[]> {
    const chunk: Entry[] = [];
    for (let tokens = 0; ; ) {
      const next = this.#waiting[chunk.length] ?? (await this.#read());
      if (!next) return chunk;
      tokens += next.tokens;
      if (tokens <= maxTokens) chunk.push(next);
      else
        return chunk.length > 0
          ? chunk
          : [{ ...next, text: within(next.text, maxTokens, this.#count), tokens: maxTokens }];
    }
  }

  drop(length: number): void {
    this.#waiting.splice(0, length);
  }

  async #read(): Promise<Entry | undefined> {
    const { done, value } = await this.#messages.next();
    if (done) return undefined;
    const text = within(entryOf(value, this.#count), MAX_WINDOW, this.#count);
    this.#waiting.push({ seq: value.seq, text, tokens: this.#count(text) + 1 });
    return this.#waiting.at(-1);
  }
}
