import { AIMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { type AgentMiddleware, createMiddleware } from "langchain";
import { ThreadfoldError } from "../../core/errors.js";
import { type JsonObject, listOf, objectOf } from "../../core/json.js";
import { flag } from "../../core/options.js";
import type { Usage } from "../../formats/usage.js";
import { RECALL_TOOL } from "../../threads/internal.js";
import { checkMiddleware, type MiddlewareOptions } from "../middleware-options.js";
import { callModel } from "../model-call.js";
import { openForCall } from "../open-for-call.js";
import { RecallRouter } from "../recall-router.js";
import { readMetadata, toMessage } from "./read.js";
import { buildBody, fittedRequest } from "./request.js";

export interface ContextMiddlewareOptions extends MiddlewareOptions {
  /** Whether the agent gets the recall tool when there is a `memory`. Defaults to true. */
  readonly recall?: boolean;
}

const toUsage = ({ usage_metadata: usage }: AIMessage): Partial<Usage> => ({
  inputTokens: usage?.input_tokens,
  cacheReadTokens: usage?.input_token_details?.cache_read,
  cacheWriteTokens: usage?.input_token_details?.cache_creation,
  outputTokens: usage?.output_tokens,
  reasoningTokens: usage?.output_token_details?.reasoning,
});

/** With structured output, the reply comes first among other messages. */
function findReply(result: unknown): AIMessage | undefined {
  const [first] = listOf(objectOf(result).messages ?? result);
  return AIMessage.isInstance(first) ? first : undefined;
}

/**
 * Returns middleware for LangChain's `createAgent` that fits each model call into the budget, and leaves the graph's
 * state unchanged. With a `memory` it also stores the conversation under the run's `thread_id`, records usage, adds the
 * recall tool, and retries once if the provider says that the request is too long.
 *
 * @throws {ThreadfoldError} `invalid_config` for a wrong option. A run throws it if there is a `memory` but no
 * `thread_id`.
 *
 * @example
 * ```ts
 * import { createAgent } from "langchain";
 * import { openMemory } from "threadfold";
 * import { contextMiddleware } from "threadfold/langchain";
 *
 * const middleware = contextMiddleware({ budget: 32_000, memory: await openMemory() });
 * const agent = createAgent({ model: "openai:gpt-5", middleware: [middleware] });
 * const { messages } = await agent.invoke({ messages: ["Hello."] }, { configurable: { thread_id: "chat-1" } });
 * console.log(messages.at(-1)?.text);
 * ```
 * ```text
 * Good day.
 * ```
 */
export function contextMiddleware(options: ContextMiddlewareOptions = {}): AgentMiddleware {
  checkMiddleware(options, { recall: flag });
  const { budget, policy, memory, project, recall = true } = options;
  const open = async (configurable: unknown, history?: readonly JsonObject[]) => {
    const { thread_id: id } = objectOf(configurable);
    if (!memory || id != null) return memory && openForCall(memory, String(id), project, history);
    throw new ThreadfoldError(
      "invalid_config",
      "contextMiddleware has a memory, but this run has no thread_id. Pass { configurable: { thread_id } }, or leave out memory.",
    );
  };
  const { name, description, parameters: schema } = RECALL_TOOL;
  const router = new RecallRouter();
  const recallTool = tool(
    async (input, config) => {
      return router.answer(await open(config.configurable), objectOf(objectOf(config).toolCall).id, input);
    },
    { name, description, schema },
  );

  return createMiddleware({
    name: "threadfold",
    tools: memory && recall ? [recallTool] : [],
    async wrapModelCall(request, handler) {
      const { messages } = request;
      // The agent may have a recall tool of its own too, and LangChain runs the last of a name.
      const tools = request.tools.filter(
        (one) => one.name !== name || !request.tools.includes(recallTool) || one === recallTool,
      );
      try {
        const given = messages.map(toMessage);
        const { result, expectCall, finish } = await callModel(
          {
            format: "ai-sdk",
            body: buildBody({ ...request, tools }, given),
            thread: await open(request.runtime.configurable, given),
            router,
            budget,
            policy,
            metadataAt: (index) => messages[index] && readMetadata(messages[index]),
          },
          async (fitted) => handler(fittedRequest({ ...request, tools }, given, fitted)),
        );
        const reply = memory && findReply(result);
        for (const call of reply?.tool_calls ?? []) expectCall(call.name, call.id);
        const isFinal = reply && !reply.tool_calls?.length;
        if (reply)
          await finish(
            toUsage(reply),
            isFinal ? { message: toMessage(reply), metadata: readMetadata(reply) } : undefined,
          );
        return result;
      } catch (error) {
        if (!(error instanceof ThreadfoldError)) throw error;
        // LangChain wraps what a middleware throws, which would hide the code, but not what comes out of its handler.
        return handler({
          ...request,
          get model(): never {
            throw error;
          },
        });
      }
    },
  });
}
