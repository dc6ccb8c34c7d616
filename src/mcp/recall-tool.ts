import type { McpServer, StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import { messageOf } from "../core/errors.js";
import { objectOf } from "../core/json.js";
import { RECALL_MARK } from "../search/recall-tool-name.js";
import type { Memory } from "../threads/index.js";
import { answerProjectRecall, RECALL_TOOL } from "../threads/internal.js";
import { textResult } from "./text-result.js";

/** Where the tool looks. */
export interface ProjectHistory {
  readonly project: string;
  /** Runs `job` on the store as it is now. `undefined` if there is no store yet. */
  read(job: (memory: Memory) => Promise<string>): Promise<string | undefined>;
}

/**
 * Codex cuts the middle out of an output of more than 10,000 bytes, on a model that it does not know, and that count
 * includes what it puts around the text.
 * https://github.com/openai/codex/blob/main/codex-rs/models-manager/src/model_info.rs
 */
const MAX_ANSWER_BYTES = 9500;

const DESCRIPTION =
  "Gets back earlier parts of this conversation that were folded, clipped or pruned to save room, and searches this " +
  "project's other conversations. Give a query to search, or a handle to read one original. Use it before guessing or asking again.";

const PARAMETERS = {
  ...RECALL_TOOL.parameters,
  properties: {
    thread: {
      type: "string",
      description: "The one that <folded_history> or a search hit names. Leave it out to search the whole project.",
    },
    ...RECALL_TOOL.parameters.properties,
  },
};

/**
 * Accepts any input, because the tool validates its own. It tolerates a null or a number, and adds `RECALL_MARK` to its
 * errors.
 */
const INPUT: StandardSchemaWithJSON = {
  "~standard": {
    version: 1,
    vendor: "threadfold",
    validate: (value) => ({ value }),
    jsonSchema: { input: () => PARAMETERS, output: () => PARAMETERS },
  },
};

export function addRecallTool(server: McpServer, { project, read }: ProjectHistory): void {
  server.registerTool(
    RECALL_TOOL.name,
    {
      description: DESCRIPTION,
      inputSchema: INPUT,
      annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false },
      // Otherwise Claude Code defers it, and a recall takes a second request to load it.
      _meta: { "anthropic/alwaysLoad": true },
    },
    async (input) => {
      try {
        const answer = await read((memory) =>
          answerProjectRecall({ memory, project, maxBytes: MAX_ANSWER_BYTES }, objectOf(input)),
        );
        return textResult(answer ?? `${RECALL_MARK} There is no store yet, so there is nothing to recall.]`);
      } catch (error) {
        return { ...textResult(`${RECALL_MARK} ${messageOf(error)}]`), isError: true };
      }
    },
  );
}
