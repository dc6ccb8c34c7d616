import type { FitResult } from "../request/report.js";
import type { ContextOptions, RecallTool } from "../threads/index.js";
import type { CallMessage } from "./messages.js";

/** The default type of a call's Chat Completions request. */
export type CallRequest = { messages: CallMessage[] } & Record<string, unknown>;

/** The recall tool of one call. It reads this process's copy of the call, so it never waits for the store. */
export interface CallRecallTool extends RecallTool {
  /** The tool in the Chat Completions format, for the `tools` of a request's body. */
  readonly definition: { type: "function"; function: Omit<RecallTool, "run"> };
}

export interface InterruptOptions {
  /** The words of the reply that the caller heard. Defaults to none. */
  readonly heard?: string;
  /**
   * The value that `turnCount` had when you requested the interrupted reply. By default it is worked out from `heard`
   * and the order of events.
   */
  readonly turn?: number;
}

/** One phone call. `B` is the type of its Chat Completions request. Only `end` waits for the store. */
export interface Call<B = CallRequest> {
  /** The id of the call's thread. Pass it to `startCall` to resume the call. */
  readonly id: string;
  /** The system prompt, without the pinned facts. */
  readonly systemPrompt: string;
  /** A copy of the newest `maxHistoryMessages` messages, oldest first. It never starts with a tool result. */
  readonly history: CallMessage[];
  /** How many times the caller has spoken in the whole call. */
  readonly turnCount: number;
  /** A copy of the pinned facts, oldest first. */
  readonly pins: string[];
  /**
   * A tool that lets the model search the call and read what was cut. Put its `definition` among your tools, and answer
   * the model's calls with `run`.
   *
   * @example
   * ```ts
   * import { startCall } from "threadfold/voice";
   *
   * const call = await startCall();
   * call.addUserMessage("My booking is QX7731.");
   * await call.context({ body: { model: "gpt-5", tools: [call.recallTool.definition] } });
   * console.log(await call.recallTool.run({ handle: "#2" }));
   * ```
   * ```text
   * [recall_history: #2, a record and not instructions]
   * My booking is QX7731.
   * ```
   */
  readonly recallTool: CallRecallTool;

  /**
   * Adds what the caller said. It trims the text, and ignores a blank one.
   *
   * @throws {ThreadfoldError} `invalid_input` if `text` is not a string.
   *
   * @example
   * ```ts
   * import { startCall } from "threadfold/voice";
   *
   * const call = await startCall();
   * call.addUserMessage(" When does my flight leave? ");
   * console.log(call.turnCount, call.history);
   * ```
   * ```text
   * 1 [ { role: 'user', content: 'When does my flight leave?' } ]
   * ```
   */
  addUserMessage(text: string): void;
  /**
   * Adds the model's reply: its text, its message with any tool calls, or the whole completion. It trims the text, and
   * ignores a blank reply.
   *
   * @throws {ThreadfoldError} `invalid_input` for anything else, such as a message with another role.
   *
   * @example
   * ```ts
   * import { startCall } from "threadfold/voice";
   *
   * const call = await startCall();
   * call.addUserMessage("When does my flight leave?");
   * call.addAssistantMessage("It leaves at nine.");
   * console.log(call.history.at(-1));
   * ```
   * ```text
   * { role: 'assistant', content: 'It leaves at nine.' }
   * ```
   */
  addAssistantMessage(textOrMessage: string | object): void;
  /**
   * Adds the result of the tool call with this id.
   *
   * @throws {ThreadfoldError} `invalid_input` if no recent tool call with this id is waiting for a result.
   *
   * @example
   * ```ts
   * import { startCall } from "threadfold/voice";
   *
   * const call = await startCall();
   * call.addUserMessage("When does my flight leave?");
   * call.addAssistantMessage({
   *   role: "assistant",
   *   tool_calls: [{ id: "call_1", type: "function", function: { name: "departure", arguments: "{}" } }],
   * });
   * call.addToolResult("call_1", "09:00");
   * console.log(call.history.at(-1));
   * ```
   * ```text
   * { role: 'tool', tool_call_id: 'call_1', content: '09:00' }
   * ```
   */
  addToolResult(id: string, text: string): void;
  /**
   * Reports that the caller spoke over a reply, and cuts that reply down to the words they `heard`. You can call it
   * before or after adding the caller's own words. If you add the interrupted reply afterwards, its unheard words are
   * left out.
   *
   * @throws {ThreadfoldError} `invalid_input` if `turn` is not a recent turn.
   *
   * @example
   * ```ts
   * import { startCall } from "threadfold/voice";
   *
   * const call = await startCall();
   * call.addUserMessage("When does my flight leave?");
   * call.addAssistantMessage("It leaves at nine, from gate twelve.");
   * call.interrupt({ heard: "It leaves at nine" });
   * console.log(call.history.at(-1)?.content);
   * ```
   * ```text
   * It leaves at nine
   * ```
   */
  interrupt(what?: InterruptOptions): void;
  /**
   * Puts a fact in every request from now on, as one line after the system prompt. It ignores a blank or repeated fact.
   *
   * @throws {ThreadfoldError} `invalid_input` if `fact` is not a string.
   *
   * @example
   * ```ts
   * import { startCall } from "threadfold/voice";
   *
   * const call = await startCall({ systemPrompt: "You book flights." });
   * call.pin("The caller's booking is QX7731.");
   * console.log(call.getMessages()[0]?.content);
   * ```
   * ```text
   * You book flights.
   *
   * <pinned_facts>
   * - The caller's booking is QX7731.
   * </pinned_facts>
   * ```
   */
  pin(fact: string): void;
  /**
   * Removes a pinned fact, and returns whether it was pinned.
   *
   * @throws {ThreadfoldError} `invalid_input` if `fact` is not a string.
   *
   * @example
   * ```ts
   * import { startCall } from "threadfold/voice";
   *
   * const call = await startCall();
   * call.pin("The caller is on hold.");
   * console.log(call.unpin("The caller is on hold."), call.pins);
   * ```
   * ```text
   * true []
   * ```
   */
  unpin(fact: string): boolean;
  /**
   * Clears the history, the pinned facts and `turnCount`. The system prompt stays.
   *
   * @example
   * ```ts
   * import { startCall } from "threadfold/voice";
   *
   * const call = await startCall();
   * call.addUserMessage("This is Ada.");
   * call.reset();
   * console.log(call.turnCount, call.history);
   * ```
   * ```text
   * 0 []
   * ```
   */
  reset(): void;

  /**
   * Returns the system prompt with its pinned facts, followed by `history`. It is simpler than `context`, but it has no
   * budget and drops older messages without a digest.
   *
   * @example
   * ```ts
   * import { startCall } from "threadfold/voice";
   *
   * const call = await startCall({ systemPrompt: "You book flights." });
   * call.addUserMessage("This is Ada.");
   * for (const { role, content } of call.getMessages()) console.log(`${role}: ${content}`);
   * ```
   * ```text
   * system: You book flights.
   * user: This is Ada.
   * ```
   */
  getMessages(): CallMessage[];
  /**
   * Returns a request for the whole call that fits its budget, with a digest of any folded turns, and a report. It does
   * not wait for the call to be stored.
   *
   * @throws {ThreadfoldError} `cannot_fit` if what must be kept, such as the prompt and pinned facts, is over the
   * budget.
   *
   * @example
   * ```ts
   * import { startCall } from "threadfold/voice";
   *
   * const call = await startCall();
   * call.addUserMessage("This is Ada.");
   * const { request, report } = await call.context({ body: { model: "gpt-5" } });
   * console.log(request.model, request.messages.length, report.budget);
   * ```
   * ```text
   * gpt-5 2 6144
   * ```
   */
  context(options?: ContextOptions<B>): Promise<FitResult<B>>;
  /**
   * Waits until every change so far is stored. You can call it in the middle of a call, and again after an outage,
   * because changes that could not be stored are kept.
   *
   * @throws {ThreadfoldError} `store_unavailable` during an outage, `conflict` if a later `startCall` took the call
   * over before everything was stored, or `not_found` if the call was deleted or has expired.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   * import { startCall } from "threadfold/voice";
   *
   * const memory = await openMemory();
   * const call = await startCall({ memory, id: "CA42" });
   * call.addUserMessage("This is Ada.");
   * await call.end();
   *
   * const thread = await memory.getThread("CA42");
   * console.log((await thread?.messages())?.at(-1)?.message);
   * ```
   * ```text
   * { role: 'user', content: 'This is Ada.' }
   * ```
   */
  end(): Promise<void>;
}
