import { ThreadfoldError } from "../core/errors.js";
import { anything, checkOptions, options } from "../core/options.js";
import { quoted } from "../core/text.js";
import type { FitResult } from "../request/report.js";
import type { ContextOptions, Thread } from "../threads/index.js";
import { cutToHeard } from "./interruption.js";
import { type CallMessage, closes, closing, expectText, pendingIn, readReply, saying } from "./messages.js";
import { apply, type Outbox } from "./outbox.js";

export type CallRequest = { messages: CallMessage[] } & Record<string, unknown>;

/** One phone call. `B` is the type of its Chat Completions request. Only `context` and `end` wait for anything. */
export interface Call<B = CallRequest> {
  /** Its thread's id, by which it is resumed. */
  readonly id: string;
  readonly systemPrompt: string;
  /** The newest `maxHistoryMessages`, oldest first. It never opens on a tool's result. It is a copy. */
  readonly history: CallMessage[];
  /** How many times the caller has spoken in the whole call. */
  readonly turnCount: number;

  /** Trims the text, and ignores a blank one. */
  addUserMessage(text: string): void;
  /** Takes the reply's text, its message with any tool calls, or the whole completion. It trims, and ignores a blank one. */
  addAssistantMessage(textOrMessage: string | object): void;
  /** @throws {ThreadfoldError} `invalid_input` if no recent call with this id lacks its result. */
  addToolResult(id: string, text: string): void;
  /**
   * The caller spoke over the reply, and only the words `heard` stay. Call it before `addUserMessage`. If the reply has
   * not been added yet and then is, its words are left out.
   */
  interrupt(what?: { readonly heard?: string }): void;
  /** Clears the history and the count, and keeps the prompt. */
  reset(): void;

  /** The system prompt and `history`. */
  getMessages(): CallMessage[];
  /**
   * A request for the whole call, within its budget and with the digest. It never waits for the store.
   *
   * @throws {ThreadfoldError} `cannot_fit`.
   */
  context(options?: ContextOptions<B>): Promise<FitResult<B>>;
  /** Waits until everything is stored. If it throws, what is missing is still held, and it may be called again. */
  end(): Promise<void>;
}

interface Said {
  readonly seq: number;
  readonly message: CallMessage;
}

export interface Beginning {
  /** In this process. Every request is made from it. */
  readonly thread: Thread<unknown>;
  readonly outbox: Outbox | undefined;
  readonly version: number;
  readonly lastSeq: number;
  readonly prompt: { readonly seq: number; readonly text: string };
  readonly said: readonly Said[];
  readonly maxHistoryMessages: number;
}

/** This many messages are kept at hand beyond the history, for an interruption or a late result to change. */
const SPARE_MESSAGES = 60;

const INTERRUPT_OPTIONS = options({ heard: anything });

export class PhoneCall implements Call<unknown> {
  readonly #setup: Omit<Beginning, "said" | "version" | "lastSeq">;
  #said: Said[];
  #version: number;
  #lastSeq: number;
  /** The seq of the last message of the call. */
  #tip: number;
  #turnCount: number;
  /** The seq of the message before the first of `#said`. */
  #seqBefore: number;
  /** Present from an interruption until anyone speaks again. While a reply is owed, its words are left out. */
  #interruption: { readonly isReplyOwed: boolean } | undefined;
  /** The newest seq when the last request was made. */
  #askedAt: number | undefined;
  #applied: Promise<unknown> = Promise.resolve();

  constructor({ said, version, lastSeq, ...setup }: Beginning) {
    this.#setup = setup;
    this.#said = [...said];
    this.#version = version;
    this.#lastSeq = lastSeq;
    this.#tip = said.at(-1)?.seq ?? setup.prompt.seq;
    this.#seqBefore = setup.prompt.seq;
    this.#turnCount = said.filter(({ message }) => message.role === "user").length;
    this.#trim();
  }

  get id(): string {
    return this.#setup.thread.id;
  }

  get systemPrompt(): string {
    return this.#setup.prompt.text;
  }

  get turnCount(): number {
    return this.#turnCount;
  }

  get history(): CallMessage[] {
    const newest = this.#messages.slice(-this.#setup.maxHistoryMessages);
    const start = newest.findIndex(({ role }) => role !== "tool");
    return start < 0 ? [] : structuredClone(newest.slice(start));
  }

  getMessages(): CallMessage[] {
    return [{ role: "system", content: this.systemPrompt }, ...this.history];
  }

  addUserMessage(text: string): void {
    const content = expectText(text, "The user's message").trim();
    if (content === "") return;
    this.#trim();
    this.#add([...pendingIn(this.#messages).map(closing), { role: "user", content }]);
    this.#turnCount++;
    this.#interruption = undefined;
  }

  addAssistantMessage(textOrMessage: string | object): void {
    const { reply, usage } = readReply(textOrMessage);
    if (!reply) return;
    const closed = pendingIn(this.#messages).map(closing);
    if (this.#interruption?.isReplyOwed) {
      const calls = saying(reply, "");
      if (calls) this.#add([...closed, calls, ...pendingIn([calls]).map(closing)], usage);
      return;
    }
    this.#add([...closed, reply], usage);
    this.#interruption = undefined;
  }

  addToolResult(id: string, text: string): void {
    const result = {
      role: "tool",
      tool_call_id: expectText(id, "The id"),
      content: expectText(text, "The result"),
    } as const;
    const messages = this.#messages;
    // A call that was closed may finish after all. The model must know, or it may make it again.
    const at = pendingIn(messages).includes(id) ? messages.length : messages.findLastIndex((one) => closes(one, id));
    if (at < 0)
      throw new ThreadfoldError(
        "invalid_input",
        `No recent tool call with the id ${quoted(id)} lacks its result. Add the reply that made the call first, and its result once.`,
      );
    this.#rewrite(messages.toSpliced(at, 1, result));
  }

  interrupt(what: { readonly heard?: string } = {}): void {
    checkOptions(what, INTERRUPT_OPTIONS, { showsValues: false });
    const heard = expectText(what.heard ?? "", "heard").trim();
    // A pipeline may tell of one interruption twice, and the second must not take the reply before it.
    if (this.#interruption && heard === "") {
      if (this.#askedAt === this.#lastSeq) this.#interruption = { isReplyOwed: true };
      return;
    }
    const messages = this.#messages;
    const start = messages.findLastIndex(({ role }) => role === "user") + 1;
    const { turn, isReplyOwed } = cutToHeard(messages.slice(start), heard, this.#askedAt === this.#lastSeq);
    this.#interruption = { isReplyOwed: isReplyOwed || this.#interruption?.isReplyOwed === true };
    this.#rewrite([...messages.slice(0, start), ...turn]);
  }

  reset(): void {
    this.#said = [];
    this.#seqBefore = this.#setup.prompt.seq;
    this.#turnCount = 0;
    this.#interruption = undefined;
    this.#add([], undefined, this.#seqBefore);
  }

  async context(options?: ContextOptions<unknown>): Promise<FitResult<unknown>> {
    this.#interruption &&= { isReplyOwed: false };
    this.#askedAt = this.#lastSeq;
    const [result] = await Promise.all([this.#setup.thread.context(options), this.#applied]);
    return result;
  }

  async end(): Promise<void> {
    await this.#setup.outbox?.flush();
  }

  get #messages(): CallMessage[] {
    return this.#said.map(({ message }) => message);
  }

  #trim(): void {
    const gone = this.#said.splice(0, this.#said.length - this.#setup.maxHistoryMessages - SPARE_MESSAGES);
    this.#seqBefore = gone.at(-1)?.seq ?? this.#seqBefore;
  }

  /** Makes the messages at hand into `messages`, by a rewind to the first that differs. */
  #rewrite(messages: readonly CallMessage[]): void {
    const from = this.#said.findIndex(({ message }, at) => message !== messages[at]);
    if (from >= 0) {
      this.#said.length = from;
      this.#add(messages.slice(from), undefined, this.#said.at(-1)?.seq ?? this.#seqBefore);
    } else if (messages.length > this.#said.length) this.#add(messages.slice(this.#said.length));
  }

  #add(messages: readonly CallMessage[], usage?: object, keep?: number): void {
    const { thread, outbox } = this.#setup;
    for (const message of messages) this.#said.push({ seq: ++this.#lastSeq, message });
    const tip = messages.length > 0 ? this.#lastSeq : (keep ?? this.#tip);
    const change = { version: this.#version, keep, messages, tip, usage, at: Date.now() };
    // The thread's version rises with each message, or by one for a rewind alone.
    this.#version += Math.max(messages.length, Number(tip !== this.#tip));
    this.#tip = tip;
    // If this fails, so does each later one, on its version. The next `context` throws that.
    this.#applied = apply(thread, change);
    this.#applied.catch(() => {});
    outbox?.add(change);
  }
}
