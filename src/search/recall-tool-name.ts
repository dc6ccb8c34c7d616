import { escaped, head } from "../core/text.js";

export const RECALL_TOOL_NAME = "recall_history";

/** Every answer of the recall tool begins with this. */
export const RECALL_MARK = `[${RECALL_TOOL_NAME}:`;

/** A framework may put a prefix on a tool's name. */
export const isRecallTool = (name: string): boolean => name.endsWith(RECALL_TOOL_NAME);

/** A longer id is cut to this length, because a prefix of an id also finds its thread. */
const THREAD_ID_CHARS = 200;

/**
 * Writes a thread's id as a JSON string to pass to the tool. It is escaped so that it cannot end a line, a tag or a
 * heading.
 */
export const quoteThreadId = (id: string): string =>
  `"${escaped(JSON.stringify(head(id, THREAD_ID_CHARS)).slice(1, -1), /[<>[\]`\u007f-\u009f\u200b-\u200f\u2028-\u202e\u2060-\u2069]/g)}"`;
