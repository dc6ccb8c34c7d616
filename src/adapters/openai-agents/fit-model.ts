import { type Model, type ModelRequest, type StreamEvent, type Tool, tool } from "@openai/agents";
import { type JsonObject, listOf, numberOf, objectOf } from "../../core/json.js";
import { sum } from "../../core/sum.js";
import { unexpected } from "../../formats/expect.js";
import type { Usage } from "../../formats/usage.js";
import type { AnyThread } from "../../threads/index.js";
import { accessThread, RECALL_TOOL } from "../../threads/internal.js";
import { type Called, callModel, type FinalReply } from "../model-call.js";
import { RecallRouter } from "../recall-router.js";
import { isUnsaved, UNSAVED } from "../saved-items.js";
import { toMessage } from "./read.js";
import { buildBody, fittedRequest } from "./request.js";
import { hasSession } from "./thread-session.js";

/** A model of the OpenAI Agents SDK whose requests are fitted into a thread's budget. */
export interface FittedModel extends Model {
  /** The recall tool. Spread it into the agent's own `tools`. */
  readonly tools: Tool[];
}

function call<T>(
  thread: AnyThread,
  router: RecallRouter,
  request: ModelRequest,
  send: (request: ModelRequest) => Promise<T>,
) {
  const { input } = request;
  const items = typeof input === "string" ? [{ role: "user", content: input }] : input.map(objectOf);
  const given = items.map(toMessage);
  return callModel(
    {
      format: "openai-responses",
      body: buildBody(request, given),
      thread,
      router,
      metadataAt: () => UNSAVED,
      isSaved: (record) => !isUnsaved(record),
    },
    (fitted) => send(fittedRequest(request, items, given, fitted)),
  );
}

type Counts = Extract<StreamEvent, { type: "response_done" }>["response"]["usage"];

function toUsage({ inputTokens, outputTokens, inputTokensDetails, outputTokensDetails }: Counts): Partial<Usage> {
  const detail = (details: unknown, key: string) => sum(listOf(details), (one) => numberOf(objectOf(one)[key]) ?? 0);
  return {
    inputTokens,
    cacheReadTokens: detail(inputTokensDetails, "cached_tokens"),
    cacheWriteTokens: detail(inputTokensDetails, "cache_write_tokens"),
    outputTokens,
    reasoningTokens: detail(outputTokensDetails, "reasoning_tokens"),
  };
}

/**
 * Returns the output if it ends the run: it has a message, and nothing that the runner must answer. If the thread has a
 * session, the session saves the output instead.
 */
function toFinalReply(thread: AnyThread, output: unknown): FinalReply | undefined {
  if (hasSession(thread)) return undefined;
  const items = listOf(output).map(objectOf);
  const isSettled = ({ type, name }: JsonObject): boolean =>
    type === "message" ||
    type === "reasoning" ||
    (type === "hosted_tool_call" && !String(name).startsWith("mcp_approval_"));
  const isFinal = items.every(isSettled) && items.some(({ type }) => type === "message");
  return isFinal ? { message: items.map(toMessage), metadata: UNSAVED } : undefined;
}

/** Waits for the first event, because a provider's error arrives with it, and until then the request can be retried. */
async function startStream(events: AsyncIterable<StreamEvent>) {
  const iterator = events[Symbol.asyncIterator]();
  return { iterator, first: await iterator.next() };
}

async function* recordStream(
  thread: AnyThread,
  { result, expectCall, finish, fail }: Called<Awaited<ReturnType<typeof startStream>>>,
) {
  const { iterator, first } = result;
  const failed = async (error: unknown): Promise<never> => {
    await fail(error);
    throw error;
  };
  try {
    for (let next = first; !next.done; next = await iterator.next().catch(failed)) {
      if (next.value.type === "response_done") {
        for (const { name, callId } of listOf(next.value.response.output).map(objectOf)) expectCall(name, callId);
        await finish(toUsage(next.value.response.usage), toFinalReply(thread, next.value.response.output));
      }
      yield next.value;
    }
  } finally {
    await iterator.return?.();
  }
}

function recallTools(thread: AnyThread, router: RecallRouter): Tool[] {
  const { name, description, parameters } = structuredClone(RECALL_TOOL);
  const schema = { ...parameters, required: [], additionalProperties: true as const };
  const execute = (input: unknown, _context: unknown, details?: { readonly toolCall?: { readonly callId: string } }) =>
    router.answer(thread, details?.toolCall?.callId, input);
  return [tool({ name, description, parameters: schema, strict: false, execute, errorFunction: null })];
}

/** Whether the provider holds the history, so that the request has only what is new and cannot be fitted. */
const continuesOnServer = ({ previousResponseId, conversationId, input }: ModelRequest): boolean =>
  Boolean(previousResponseId || conversationId || input.length === 0);

/**
 * Wraps a model of the OpenAI Agents SDK, and returns one that fits each request into the thread's budget. It stores
 * the conversation, records usage, and retries once if the provider says that the request is too long. Set the budget,
 * policy and model name on the thread.
 *
 * @throws {ThreadfoldError} `invalid_input` if `model` is not a `Model`, or `thread` is not a thread.
 *
 * @example
 * ```ts
 * import { Agent, OpenAIProvider, run } from "@openai/agents";
 * import { openMemory } from "threadfold";
 * import { fitModel } from "threadfold/openai-agents";
 *
 * const memory = await openMemory();
 * const thread = await memory.openThread("chat-1", { budget: 32_000, model: "gpt-5" });
 * const model = fitModel(await new OpenAIProvider().getModel("gpt-5"), thread);
 * const agent = new Agent({ name: "Helper", model, tools: [...model.tools] });
 * console.log((await run(agent, "Hello.")).finalOutput);
 * ```
 * ```text
 * Good day.
 * ```
 */
export function fitModel(model: Model, thread: AnyThread): FittedModel {
  if (typeof objectOf(model).getResponse !== "function")
    throw unexpected(model, "The model", 'Pass a Model, such as await new OpenAIProvider().getModel("gpt-5").');
  accessThread(thread);
  const router = new RecallRouter();
  return {
    tools: recallTools(thread, router),
    supportsPromptModelSelection: model.supportsPromptModelSelection,
    getRetryAdvice: model.getRetryAdvice?.bind(model),
    async getResponse(request) {
      if (continuesOnServer(request)) return model.getResponse(request);
      const { result, expectCall, finish } = await call(thread, router, request, (fitted) => model.getResponse(fitted));
      for (const { name, callId } of listOf(result.output).map(objectOf)) expectCall(name, callId);
      await finish(toUsage(result.usage), toFinalReply(thread, result.output));
      return result;
    },
    async *getStreamedResponse(request) {
      if (continuesOnServer(request)) return yield* model.getStreamedResponse(request);
      yield* recordStream(
        thread,
        await call(thread, router, request, (fitted) => startStream(model.getStreamedResponse(fitted))),
      );
    },
  };
}
