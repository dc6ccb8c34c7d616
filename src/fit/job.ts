import { type FullPolicy, withDefaults } from "../compaction/policy.js";
import type { PlanSettings } from "../compaction/settings.js";
import { ThreadfoldError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { Message } from "../core/message.js";
import { checkOptions } from "../core/options.js";
import { sum } from "../core/sum.js";
import { isRecallTool } from "../digest/recall-hint.js";
import type { Envelope } from "../formats/codec.js";
import type { Repair } from "../formats/repair/repair.js";
import { promptTooLarge } from "../request/cannot-fit.js";
import { type Prepared, placePrompt, prepare } from "../request/prepare.js";
import { findRoute, type Route } from "../request/route.js";
import type { Meter } from "../tokens/meter.js";
import { defaultBudget } from "../tokens/models.js";
import { type Conversation, openConversation } from "./memo.js";
import { FIT_OPTIONS, type FitOptions } from "./options.js";

/** A request that has been checked, read and given a budget. */
export interface Job<C = Pick<Conversation, "meter" | "prepared">> {
  readonly route: Route;
  readonly conversation: C;
  readonly budget: number;
  readonly policy: FullPolicy;
  /** What the request, as it was given, costs outside its history. */
  readonly givenBodyTokens: number;
}

export function envelopeTokens(envelope: Envelope, meter: Meter): number {
  const { system, tools } = meter.envelope(envelope);
  return system + tools;
}

export async function openJob(input: unknown, options: FitOptions): Promise<Job<Conversation>> {
  checkOptions(options, FIT_OPTIONS);
  const route = findRoute(input, options);
  const { request, envelope, destination } = route;
  if (request.history.length === 0 && !envelope.continuesServerState)
    throw new ThreadfoldError("invalid_input", `${request.historyKey} is empty. A request needs at least one message.`);
  const policy = withDefaults(options.policy);
  const conversation = await openConversation(route, options.counter);
  const sources = { model: destination.model, window: options.window, maxOutputTokens: envelope.maxOutputTokens };
  const budget = options.budget ?? (await defaultBudget(sources));
  return { route, conversation, policy, budget, givenBodyTokens: envelopeTokens(envelope, conversation.meter) };
}

export interface Layout extends Pick<Prepared, "prompt" | "exchanges"> {
  /** The destination's body, with any prompt that belongs outside the history. */
  readonly body: JsonObject | undefined;
  /** What that costs. */
  readonly bodyTokens: number;
  /** The same, with the system messages that open the history. */
  readonly fixedTokens: number;
  readonly setting: PlanSettings;
}

/** Repairs `given`, and works out how much room the prompt and tools leave for it. */
export function layOut(job: Job, given: readonly Message[], repairs: Repair[]): Layout {
  const { route, conversation, budget, policy } = job;
  const { codec, rules, converted } = route.destination;
  const { meter } = conversation;
  const { body, messages } = placePrompt(route, given, repairs);
  conversation.prepared = prepare(messages, rules, conversation.prepared);
  const { prompt, exchanges } = conversation.prepared;
  for (const repair of conversation.prepared.repairs) repairs.push(repair);

  const isAsGiven = !converted && body === route.destination.body;
  const bodyTokens = isAsGiven ? job.givenBodyTokens : envelopeTokens(codec.readEnvelope(body ?? {}), meter);
  const fixedTokens = bodyTokens + sum(prompt, meter.message);
  if (fixedTokens > budget) throw promptTooLarge(fixedTokens, budget);
  const canRecall = route.envelope.tools.some(({ name }) => isRecallTool(name));
  const setting = { room: budget - fixedTokens, policy, meter, limits: rules, canRecall };
  return { body, prompt, exchanges, bodyTokens, fixedTokens, setting };
}
