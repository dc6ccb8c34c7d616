export const RECALL_TOOL_NAME = "recall_history";

/** Every answer of the recall tool begins with this. */
export const RECALL_MARK = `[${RECALL_TOOL_NAME}:`;

/** A framework may put a prefix on a tool's name. */
export const isRecallTool = (name: string): boolean => name.endsWith(RECALL_TOOL_NAME);
