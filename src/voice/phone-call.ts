import { ThreadfoldError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { anything, checkOptions, count, options } from "../core/options.js";
import { quoted } from "../core/text.js";
import type { FitResult } from "../request/report.js";
import { type ContextOptions, recallTool } from "../threads/index.js";
import type { Call, CallRecallTool, InterruptOptions } from "./call.js";
import type { CallEditor } from "./call-editor.js";
import { Interruptions } from "./interruptions.js";
import { type CallMessage, expectText, withSpeech } from "./messages.js";
import { closes, listPendingCalls, makeClosingResult } from "./pending-calls.js";
import { formatPrompt } from "./prompt.js";
import { readReply } from "./read-reply.js";

/** This many messages are kept at hand beyond the history, for an interruption or a late result to change. */
const SPARE_MESSAGES = 60;

const INTERRUPT_OPTIONS = options({ heard: anything, turn: count });

const readFact = (fact: unknown): string => expectText(fact, "The fact").trim().replace(/\s+/g, " ");

export class PhoneCall implements Call<unknown> {
  readonly recallTool: CallRecallTool;
  readonly #editor: CallEditor;
  readonly #maxHistoryMessages: number;
  #interruptions: Interruptions;
  /** The last body that was given. A copy that is loaded again does not have it. */
  #body: ContextOptions<unknown>["body"];

  constructor(editor: CallEditor, maxHistoryMessages: number) {
    this.#editor = editor;
    this.#maxHistoryMessages = maxHistoryMessages;
    this.#interruptions = new Interruptions(editor);
    const { run: _run, ...declared } = recallTool(editor.copy.thread);
    this.recallTool = {
      ...declared,
      definition: { type: "function", function: declared },
      run: (input) => recallTool(editor.copy.thread).run(input),
    };
  }

  get id(): string {
    return this.#editor.copy.thread.id;
  }

  get systemPrompt(): string {
    return this.#editor.copy.prompt.text;
  }

  get pins(): string[] {
    return [...this.#editor.copy.prompt.pins];
  }

  get turnCount(): number {
    return this.#editor.copy.turnCount;
  }

  get history(): CallMessage[] {
    const newest = this.#editor.copy.messages.slice(-this.#maxHistoryMessages);
    const start = newest.findIndex(({ role }) => role !== "tool");
    return start < 0 ? [] : structuredClone(newest.slice(start));
  }

  getMessages(): CallMessage[] {
    this.#interruptions.noteGetMessages();
    return [{ role: "system", content: formatPrompt(this.#editor.copy.prompt) }, ...this.history];
  }

  addUserMessage(text: string): void {
    const content = expectText(text, "The user's message").trim();
    if (content === "") return;
    this.#add([{ role: "user", content }]);
    this.#editor.copy.keepNewest(this.#maxHistoryMessages + SPARE_MESSAGES + 1);
    this.#interruptions.noteUserMessage();
  }

  addAssistantMessage(textOrMessage: string | object): void {
    const { reply, usage } = readReply(textOrMessage);
    if (!reply) return;
    const isHeard = this.#interruptions.noteReply(reply);
    const kept = isHeard ? reply : withSpeech(reply, "");
    if (kept) this.#add([kept, ...(isHeard ? [] : listPendingCalls([kept]).map(makeClosingResult))], usage);
  }

  addToolResult(id: string, text: string): void {
    const [tool_call_id, content] = [expectText(id, "The id"), expectText(text, "The result")];
    const editor = this.#editor;
    // A call that was closed may finish after all. The model must know, or it may make it again.
    const closed = editor.copy.said.findLast(({ message }) => closes(message, id))?.id;
    if (listPendingCalls(editor.copy.messages).includes(id))
      editor.edit(editor.makeResults([{ role: "tool", tool_call_id, content }]));
    else if (closed !== undefined) editor.edit([{ kind: "replace", id: closed, content }]);
    else
      throw new ThreadfoldError(
        "invalid_input",
        `No recent tool call with the id ${quoted(id)} lacks its result. Add the reply that made the call first, and add each result only once.`,
      );
  }

  interrupt(what: InterruptOptions = {}): void {
    checkOptions(what, INTERRUPT_OPTIONS, { showsValues: false });
    this.#interruptions.interrupt(expectText(what.heard ?? "", "heard").trim(), what.turn);
  }

  pin(given: string): void {
    const fact = readFact(given);
    if (fact !== "" && !this.pins.includes(fact)) this.#editor.change({ kind: "pin", fact });
  }

  unpin(given: string): boolean {
    const fact = readFact(given);
    const isPinned = this.pins.includes(fact);
    if (isPinned) this.#editor.change({ kind: "unpin", fact });
    return isPinned;
  }

  reset(): void {
    this.#interruptions = new Interruptions(this.#editor);
    this.#editor.change({ kind: "reset" });
  }

  async context(given?: ContextOptions<unknown>): Promise<FitResult<unknown>> {
    this.#interruptions.noteContext();
    const { thread, written } = this.#editor.copy;
    const withBody = this.#body && given?.body === undefined ? { ...given, body: this.#body } : given;
    const [result] = await Promise.all([thread.context(withBody), written]);
    this.#body = withBody?.body;
    return result;
  }

  end(): Promise<void> {
    return this.#editor.flush();
  }

  /** Adds messages. Any tool call that is still pending gets a placeholder result first. */
  #add(messages: readonly CallMessage[], usage?: JsonObject): void {
    const editor = this.#editor;
    editor.edit([...editor.makeClosings(), ...messages.map((message) => editor.makeAddition(message))], usage);
  }
}
