import { objectOf } from "../../core/json.js";
import { unexpected } from "../../formats/expect.js";
import { RECALL_TOOL_NAME } from "../../search/recall-tool-name.js";
import type { Thread } from "../thread.js";
import { accessThread } from "../thread-access.js";

/** A tool that lets the model search its thread and read what was cut. */
export interface RecallTool {
  readonly name: string;
  readonly description: string;
  /** JSON Schema. */
  readonly parameters: {
    type: "object";
    properties: Record<string, { type: "string" | "integer"; description: string }>;
    additionalProperties: false;
  };
  /** Takes the call's arguments, parsed or as JSON text. A mistake in them is answered in text, for the model to correct. */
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

/** Makes the tool for one thread. Declare it in the body, and the digest tells the model to use it. */
export function recallTool(thread: Pick<Thread, "search" | "recall">): RecallTool {
  if (typeof objectOf(thread).recall !== "function")
    throw unexpected(
      thread,
      "The thread",
      "Pass one that createThread, getThread or openThread gave, and await it first.",
    );
  return {
    ...structuredClone(RECALL_TOOL),
    run: async (input) => accessThread(thread).answerRecall(input),
  };
}
