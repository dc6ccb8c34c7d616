import { RECALL_TOOL_NAME } from "../search/recall-tool-name.js";

/** It goes straight after the digest's opening tag, where nothing quoted can stand. Stored digests hold these words. */
const RECALL_HINT = `Call ${RECALL_TOOL_NAME} with a handle such as #12 to read an original, or with a query to search.\n`;

/** `digest` with the hint, or without it. */
export function withRecallHint(digest: string, isWanted: boolean): string {
  const start = digest.indexOf("\n") + 1;
  const end = digest.startsWith(RECALL_HINT, start) ? start + RECALL_HINT.length : start;
  return digest.slice(0, start) + (isWanted ? RECALL_HINT : "") + digest.slice(end);
}
