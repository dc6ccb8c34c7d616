import type { CallToolResult, McpServer, ServerContext } from "@modelcontextprotocol/server";
import * as z from "zod";
import { findDiscussion } from "../continuation/discussion.js";
import { followUpLine } from "../continuation/turn.js";
import { messageOf } from "../core/errors.js";
import { plural } from "../core/text.js";
import { type Answer, type ConsultSettings, consult, TURNS_PER_QUESTION } from "./consult.js";
import { textResult } from "./text-result.js";

const MAX_FILES = 100;
const PROGRESS_MS = 10_000;
const PAGE_TOKENS = 4000;

const ID = z.string().describe("The continuation_id that consult gave.");

const ANSWER = z.object({
  answer: z.string(),
  follow_up: z.string().optional().describe("A question that the model asks back."),
  continuation_id: z.string(),
  remaining_turns: z.int().describe("A question and its answer take two."),
  warnings: z.array(z.string()).optional(),
});

/** A failure is the tool's result, so that the model which called it can read the remedy. */
async function withErrorAsResult(work: () => Promise<CallToolResult>): Promise<CallToolResult> {
  try {
    return await work();
  } catch (error) {
    return { ...textResult(messageOf(error)), isError: true };
  }
}

/** Clients give up on a tool that is silent for a minute, and a model can think for longer. */
async function withProgress<T>({ mcpReq }: ServerContext, work: Promise<T>): Promise<T> {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return work;
  let progress = 0;
  const tell = () =>
    mcpReq
      .notify({ method: "notifications/progress", params: { progressToken, progress: ++progress } })
      .catch(() => {});
  const timer = setInterval(tell, PROGRESS_MS);
  void tell();
  return work.finally(() => clearInterval(timer));
}

function describe({ answer, follow_up, continuation_id, remaining_turns, warnings = [] }: Answer): string {
  const next =
    remaining_turns >= TURNS_PER_QUESTION
      ? "Pass it to consult to go on."
      : "The discussion is full, so start a new one to go on.";
  const footer = `continuation_id: ${continuation_id} (${plural(remaining_turns, "turn")} remaining). ${next}`;
  const asked = follow_up && followUpLine(follow_up);
  return [answer, asked, ...warnings.map((warning) => `Warning: ${warning}`), footer].filter(Boolean).join("\n\n");
}

/** A discussion is found only by its id, never by who is asking. */
export function addDiscussionTools(server: McpServer, consultSettings: ConsultSettings): void {
  const { memory, model, root } = consultSettings;
  const where = root
    ? `Text files under ${root.given} for it to read. Those that usually hold secrets, such as .env, are refused.`
    : "This server reads no files, so leave it out.";

  server.registerTool(
    "consult",
    {
      description: `Asks another model (${model}) for its view. It sees only the prompt, the files and this discussion's earlier turns.`,
      // A misspelt continuation_id would otherwise start a new discussion.
      inputSchema: z.strictObject({
        prompt: z
          .string()
          .regex(/\S/, "It is blank. Ask a question.")
          .describe("What is new. Do not repeat earlier turns."),
        files: z.array(z.string()).max(MAX_FILES).nullish().describe(`${where} Those of earlier turns are read again.`),
        continuation_id: z
          .string()
          .nullish()
          .describe("From the last answer, to go on with that discussion. Leave it out to start one."),
      }),
      outputSchema: ANSWER,
    },
    ({ prompt, files, continuation_id }, context) =>
      withErrorAsResult(async () => {
        // Models send null or "" for what they leave out.
        const question = { prompt, files: files ?? [], id: continuation_id || undefined };
        const answer = await withProgress(context, consult(consultSettings, question, context.mcpReq.signal));
        return { ...textResult(describe(answer)), structuredContent: { ...answer } };
      }),
  );

  server.registerTool(
    "search",
    {
      description: "Searches every turn of a discussion. It gives handles for recall, the best first.",
      inputSchema: z.object({ continuation_id: ID, query: z.string().describe("Words, a path or an id.") }),
      annotations: { readOnlyHint: true },
    },
    ({ continuation_id, query }) =>
      withErrorAsResult(async () => {
        const hits = await (await findDiscussion(memory, continuation_id)).thread.search(query);
        return textResult(
          hits.map(({ handle, excerpt }) => `${handle} ${excerpt}`).join("\n") || "Nothing matches. Try other words.",
        );
      }),
  );

  server.registerTool(
    "recall",
    {
      description: "Gives turns of a discussion word for word, a page at a time.",
      inputSchema: z.object({
        continuation_id: ID,
        handle: z.string().describe("#3 for the third turn, or #1-4 for a range."),
        offset: z.int().min(0).nullish().describe("Where to go on from, as the page before said."),
      }),
      annotations: { readOnlyHint: true },
    },
    ({ continuation_id, handle, offset }) =>
      withErrorAsResult(async () => {
        const { thread } = await findDiscussion(memory, continuation_id);
        const { text, nextOffset } = await thread.recall(handle, { offset: offset ?? 0, maxTokens: PAGE_TOKENS });
        return textResult(
          nextOffset === undefined ? text : `${text}\n[More follows. Call again with offset ${nextOffset}.]`,
        );
      }),
  );
}
