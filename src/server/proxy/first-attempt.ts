import { NO_BUDGET } from "../../core/limits.js";
import type { Envelope } from "../../formats/codec.js";
import type { ModelCall } from "../../formats/endpoints/endpoint.js";
import { openRequest, readMessage } from "../../formats/request.js";
import type { Memory } from "../../threads/index.js";
import { knowsWindow } from "../../tokens/knows-window.js";
import { defaultBudget } from "../../tokens/models.js";
import { chooseAgentBudget } from "./agent-budget.js";
import type { Attempt, Settings } from "./attempt.js";
import { checkClient, type HangUpFlag } from "./hang-up.js";
import { type Caller, findLearnedBudget, type LearnedBudgets } from "./learned-budgets.js";
import { statelessAttempt } from "./stateless-attempt.js";
import { threadAttempt } from "./thread-attempt.js";
import type { Addressed } from "./thread-id.js";

/** How a server fits. It is plain data, which each worker gets a copy of. */
export interface FitSettings extends Omit<Settings, "model"> {
  readonly maxBodyBytes: number;
  /** The size of `fit`'s memo, and also of the cache of thread contexts. Default: each keeps its own default. */
  readonly cacheMegabytes?: number;
  /** With no `budget`, a call gets one that suits a coding agent. Default: the thread's own, or from the model. */
  readonly isForAgent?: boolean;
}

export interface FitterOptions extends FitSettings {
  readonly learned: LearnedBudgets;
  findMemory(): Promise<Memory>;
}

/** A side call with no reply in it, such as a check of a command's safety, is neither cut nor stored. */
function hasNoReplies({ request, format }: ModelCall): boolean {
  const { codec, history } = openRequest(request, format);
  return !history.some((message, at) => readMessage(codec, message, at + 1, `history[${at}]`).role === "assistant");
}

/**
 * If a call sets its own window, as Ollama's do, the server silently truncates anything longer. So that window caps
 * every flag.
 */
async function findSettings(call: ModelCall, envelope: Envelope, fitting: Partial<FitSettings>): Promise<Settings> {
  const { policy, ttlSeconds } = fitting;
  const { maxOutputTokens } = envelope;
  const budget =
    fitting.budget ?? (fitting.isForAgent ? await chooseAgentBudget(call, envelope, fitting.window) : undefined);
  const given = { budget, window: fitting.window, policy, ttlSeconds, model: call.model };
  if (call.window === undefined) return given;
  const window = Math.min(call.window, fitting.window ?? call.window);
  const most = await defaultBudget({ model: call.model, window: call.window, maxOutputTokens });
  return { ...given, window, budget: budget && Math.min(budget, most) };
}

/** Fits a call, in its thread if it has one. Its budget is `NO_BUDGET` while nothing is known of its model's window. */
export async function firstAttempt(
  call: ModelCall,
  envelope: Envelope,
  { thread, hangUp, ...caller }: Addressed & Caller & { readonly hangUp: HangUpFlag },
  fitting: FitterOptions,
): Promise<Attempt & Pick<Addressed, "thread">> {
  // An agent asks for one token to check its quota or a model, or to keep the cache warm.
  const isSideCall = thread?.isSideCall || (thread?.isFromAgent && envelope.maxOutputTokens === 1);
  const isApart = isSideCall && hasNoReplies(call);
  const settings = await findSettings(call, envelope, isApart ? { window: fitting.window } : fitting);
  const { budget, window, policy, ttlSeconds } = settings;
  if (thread && !isApart) {
    const { id, project, parent, isFromAgent } = thread;
    const memory = await fitting.findMemory();
    // A subagent may be the first to call, as when a session is resumed after its thread has expired.
    if (parent) await memory.openThread(parent, { project, ttlSeconds });
    const opened = await memory.openThread(id, { project, parent, ttlSeconds });
    const resending = { clientRestarts: isFromAgent, isSideCall, checkWanted: () => checkClient(hangUp) };
    return { ...(await threadAttempt(call, { ...settings, ...resending }, opened)), thread };
  }
  const { maxOutputTokens } = envelope;
  const model = call.model ?? envelope.model;
  const sources = { model, window, maxOutputTokens };
  const fullBudget = budget ?? ((await knowsWindow(sources)) ? await defaultBudget(sources) : NO_BUDGET);
  const limits = {
    fullBudget,
    maxOutputTokens,
    hangUp,
    learned: findLearnedBudget(fitting.learned, call, model, caller),
  };
  return statelessAttempt(call.request, { format: call.format, policy, model: call.model }, limits);
}
