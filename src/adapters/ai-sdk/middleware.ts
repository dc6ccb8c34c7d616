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
  /** The id of a thread in `memory`, which is made on first use, or a thread itself. */
  readonly thread?: string | AnyThread;
}

export interface ContextMiddleware extends LanguageModelMiddleware {
  /** The recall tool, to spread among your own. A middleware cannot add one that runs. Empty with no thread. */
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
      "memory and thread go together. Give both, with the conversation's id as thread, or neither to store nothing.",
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
 * Fits each call of a model, for `wrapLanguageModel`. With a thread it also stores the conversation, reports usage and
 * retries once after an overflow.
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
