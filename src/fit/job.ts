import { type FullPolicy, withDefaults } from "../compaction/policy.js";
import type { Setting } from "../compaction/setting.js";
import { ThreadfoldError } from "../core/errors.js";
import type { Message } from "../core/message.js";
import { sum } from "../core/sum.js";
import type { Repair } from "../formats/repair/repair-log.js";
import { defaultBudget } from "../tokens/models.js";
import { promptTooLarge } from "./cannot-fit.js";
import { type Conversation, recall } from "./memo.js";
import { checkOptions, type FitOptions } from "./options.js";
import { type Prepared, prepare } from "./prepare.js";
import { type Route, routeOf } from "./route.js";

/** A request that has been checked, read and given a budget. */
export interface Job {
  readonly route: Route;
  readonly conversation: Conversation;
  readonly budget: number;
  readonly policy: FullPolicy;
}

export async function openJob(input: unknown, options: FitOptions): Promise<Job> {
  checkOptions(options, "fit");
  const route = routeOf(input, options);
  const { request, envelope, destination } = route;
  if (request.history.length === 0 && !envelope.continuesServerState)
    throw new ThreadfoldError("invalid_input", `${request.historyKey} is empty. A request needs at least one message.`);
  const policy = withDefaults(options.policy);
  const conversation = await recall(route, options.counter);
  const sources = { model: destination.model, window: options.window, maxOutputTokens: envelope.maxOutputTokens };
  return { route, conversation, policy, budget: options.budget ?? (await defaultBudget(sources)) };
}

export interface Layout extends Prepared {
  /** What the body costs outside its history. */
  readonly bodyTokens: number;
  /** The same, with the system messages that open the history. */
  readonly fixedTokens: number;
  readonly setting: Setting;
}

/** Repairs `messages`, and works out how much room the prompt and tools leave for them. */
export function layOut(
  { route, conversation: { meter }, budget, policy }: Job,
  messages: readonly Message[],
  repairs: Repair[],
): Layout {
  const { codec, rules } = route.destination;
  const prepared = prepare(route, messages, repairs);
  const { system, tools } = meter.envelope(codec.readEnvelope(prepared.body ?? {}));
  const fixedTokens = system + tools + sum(prepared.prompt, meter.message);
  if (fixedTokens > budget) throw promptTooLarge(fixedTokens, budget);
  return {
    ...prepared,
    bodyTokens: system + tools,
    fixedTokens,
    setting: { room: budget - fixedTokens, policy, meter, limits: rules },
  };
}
