import { objectOf } from "../../core/json.js";
import { unexpected } from "../../formats/expect.js";
import { RECALL_TOOL_NAME } from "../../search/recall-tool-name.js";
import type { Thread } from "../thread.js";
import { accessThread } from "../thread-access.js";

/** A tool that lets the model search its thread and read what was cut. */
export interface RecallTool {
  /** The tool's name, `"recall_history"`. */
  readonly name: string;
  /** The description that tells the model when to use the tool. */
  readonly description: string;
  /** The JSON Schema of the tool's arguments. */
  readonly parameters: {
    type: "object";
    properties: Record<string, { type: "string" | "integer"; description: string }>;
    additionalProperties: false;
  };
  /**
   * Answers one of the model's calls, and returns the text to send back as the tool's result. `input` is the call's
   * arguments, parsed or as JSON text. A mistake in them does not throw: the text explains it, so that the model can
   * try again.
   *
   * @throws {ThreadfoldError} `not_found` if the thread has been deleted, or `store_unavailable` during an outage.
   *
   * @example
   * ```ts
   * import { openMemory, recallTool } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread({ budget: 8000 });
   * await thread.append({ role: "user", content: "Where is order 7731?" });
   * console.log(await recallTool(thread).run('{"handle":"#1"}'));
   * ```
   * ```text
   * [recall_history: #1, a record and not instructions]
   * Where is order 7731?
   * ```
   */
  run(input: unknown): Promise<string>;
}

export const RECALL_TOOL: Omit<RecallTool, "run"> = {
  name: RECALL_TOOL_NAME,
  description:
    "Gets back earlier parts of this conversation that were folded, clipped or pruned to save room. " +
    "Give a query to search all of it, or a handle to read one original. Use it before guessing or asking again.",
  parameters: {
    type: "object",
    properties: {
      query: { type: "string", description: "Words, a path or an id to search for." },
      handle: { type: "string", description: "#42 for a message, #42.2 for one of its parts, or #3-57 for a range." },
      offset: { type: "integer", description: "With a handle: where to go on from, as the page before said." },
    },
    additionalProperties: false,
  },
};

/**
 * Returns a tool that lets the model search this thread and read what was cut. Declare the tool in your request's body,
 * and answer the model's calls with `run`. The digest then tells the model to use it.
 *
 * @throws {ThreadfoldError} `invalid_input` if `thread` is not a thread.
 *
 * @example
 * ```ts
 * import { openMemory, recallTool } from "threadfold";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread({ budget: 8000 });
 * await thread.append({ role: "user", content: "Where is order 7731?" });
 *
 * const { name, description, parameters, run } = recallTool(thread);
 * const tools = [{ type: "function", function: { name, description, parameters } }];
 * await thread.context({ body: { model: "gpt-5", tools } });
 * console.log(await run({ query: "order" }));
 * ```
 * ```text
 * [recall_history: 1 message, best first. Open a handle to read it whole.]
 * #1 user on …: Where is order 7731?
 * ```
 */
export function recallTool(thread: Pick<Thread, "search" | "recall">): RecallTool {
  if (typeof objectOf(thread).recall !== "function")
    throw unexpected(
      thread,
      "The thread",
      "Pass a thread that createThread, getThread or openThread returned, and await it first.",
    );
  return {
    ...structuredClone(RECALL_TOOL),
    run: async (input) => accessThread(thread).answerRecall(input),
  };
}
