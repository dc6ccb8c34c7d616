import { McpServer } from "@modelcontextprotocol/server";
import { RECALL_TOOL_NAME } from "../search/recall-tool-name.js";
import type { ConsultSettings } from "./consult.js";
import { addDiscussionTools } from "./discussion-tools.js";
import { addRecallTool, type ProjectHistory } from "./recall-tool.js";

interface ServerParts {
  readonly version: string;
  readonly history: ProjectHistory;
  /** Present if there is a model to consult. */
  readonly consultSettings?: ConsultSettings;
}

/** This is all that Codex shows of a server whose tools it has deferred, and `request/find-recall-tool.ts` looks for the name in it. */
const INSTRUCTIONS = `${RECALL_TOOL_NAME} gets back earlier parts of this project's conversations.`;

/** A server for one connection or one request. */
export function mcpServer({ version, history, consultSettings }: ServerParts): McpServer {
  const server = new McpServer({ name: "threadfold", version }, { instructions: INSTRUCTIONS });
  if (consultSettings) addDiscussionTools(server, consultSettings);
  addRecallTool(server, history);
  return server;
}
