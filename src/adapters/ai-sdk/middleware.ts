import { jsonSchema, type LanguageModelMiddleware, type Tool, tool } from "ai";
import { ThreadfoldError } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { anything } from "../../core/options.js";
import { continuesOnServer } from "../../formats/ai-sdk/provider-options.js";
import type { AnyThread } from "../../threads/index.js";
import { accessThread, RECALL_TOOL } from "../../threads/internal.js";
import { checkMiddleware, type MiddlewareOptions } from "../middleware-options.js";
import { type Called, callModel } from "../model-call.js";
import { openForCall } from "../open-for-call.js";
import { RecallRouter } from "../recall-router.js";
import { UNSAVED } from "../saved-items.js";
import { includeAppended, mustStay } from "./appended.js";
import { buildBody, fittedParams, type Params, type Wrapping } from "./prompt.js";
import { recordGenerated, recordStreamed } from "./reply.js";

export interface ContextMiddlewareOptions extends MiddlewareOptions {
  /**
   * The id of a thread in `memory`, which is created on first use, or a `Thread` object. By default nothing is stored.
   */
  readonly thread?: string | AnyThread;
}

export interface ContextMiddleware extends LanguageModelMiddleware {
  /**
   * The recall tool. Spread it into your own `tools`, because a middleware cannot add a tool that runs. It is empty
   * when there is no thread.
   */
  readonly tools: { readonly recall_history: Tool };
}

/** Finds the thread for a call with this history, or with none for the recall tool. */
type Opener = (history?: readonly JsonObject[]) => Promise<AnyThread | undefined>;

function makeOpener({ memory, thread, project }: ContextMiddlewareOptions): Opener | undefined {
  if (thread === undefined && !memory) return undefined;
  if (memory && typeof thread === "string") return (history) => openForCall(memory, thread, project, history);
  if (thread === undefined || typeof thread === "string")
    throw new ThreadfoldError(
      "invalid_config",
      "The options memory and thread go together. Pass both, with the conversation's id as thread, or pass neither to store nothing.",
    );
  accessThread(thread);
  return async () => thread;
}

function recallTools(open: Opener | undefined, router: RecallRouter): ContextMiddleware["tools"];
function recallTools(open: Opener | undefined, router: RecallRouter): object {
  if (!open) return {};
  const { name, description, parameters } = RECALL_TOOL;
  const execute = async (input: unknown, call?: { readonly toolCallId: string }) =>
    router.answer(await open(), call?.toolCallId, input);
  return { [name]: tool({ description, inputSchema: jsonSchema(parameters), execute }) };
}

/**
 * Returns middleware for the AI SDK's `wrapLanguageModel` that fits each model call into the budget. With a thread it
 * also stores the conversation, records usage, and retries once if the provider says that the request is too long. A
 * model call throws the errors of `fit`, or of `thread.fit` when there is a thread.
 *
 * @throws {ThreadfoldError} `invalid_config` for a wrong option, or if you pass only one of `memory` and a thread id.
 *
 * @example
 * ```ts
 * import { openai } from "@ai-sdk/openai";
 * import { generateText, wrapLanguageModel } from "ai";
 * import { openMemory } from "threadfold";
 * import { contextMiddleware } from "threadfold/ai-sdk";
 *
 * const memory = await openMemory();
 * const middleware = contextMiddleware({ budget: 32_000, memory, thread: "chat-1" });
 * const model = wrapLanguageModel({ model: openai("gpt-5"), middleware });
 * const { text } = await generateText({ model, tools: { ...middleware.tools }, prompt: "Hello." });
 * console.log(text);
 * ```
 * ```text
 * Good day.
 * ```
 */
export function contextMiddleware(options: ContextMiddlewareOptions = {}): ContextMiddleware {
  checkMiddleware(options, { thread: anything });
  const { budget, policy } = options;
  const [open, router] = [makeOpener(options), new RecallRouter()];
  const call = async <T>(wrapping: Wrapping, send: (params: Params) => PromiseLike<T>): Promise<Called<T>> =>
    callModel(
      {
        format: "ai-sdk",
        body: buildBody(wrapping),
        thread: await open?.(wrapping.params.prompt),
        router,
        budget,
        policy,
        metadataAt: () => UNSAVED,
        isSaved: mustStay(wrapping.params.prompt.filter(({ role }) => role === "user").length),
        amend: includeAppended,
      },
      (fitted) => send(fittedParams(wrapping, fitted)),
    );
  return {
    specificationVersion: "v4",
    tools: recallTools(open, router),
    async wrapGenerate(wrapping) {
      if (continuesOnServer(wrapping.params)) return wrapping.doGenerate();
      return recordGenerated(await call(wrapping, (params) => wrapping.model.doGenerate(params)));
    },
    async wrapStream(wrapping) {
      if (continuesOnServer(wrapping.params)) return wrapping.doStream();
      const called = await call(wrapping, (params) => wrapping.model.doStream(params));
      return open ? recordStreamed(called) : called.result;
    },
  };
}
