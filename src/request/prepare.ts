import type { Exchange } from "../compaction/exchange.js";
import type { PlanSettings } from "../compaction/settings.js";
import type { JsonObject } from "../core/json.js";
import { isSetting, type Message, promptLength } from "../core/message.js";
import { sum } from "../core/sum.js";
import { type OfferedTool, writeRecallHint } from "../digest/recall-hint.js";
import { repairAroundPrograms } from "../formats/repair/index.js";
import { type Repair, repairAt } from "../formats/repair/repair.js";
import { promptTooLarge } from "./cannot-fit.js";
import type { Entry } from "./entries.js";
import { findRecallTool } from "./find-recall-tool.js";
import { isolateFolded, splitAsRecorded } from "./neighbours.js";
import { type RepairedHistory, repairAndGroup } from "./repair-history.js";
import type { Route } from "./route.js";
import type { RequestSettings } from "./settings.js";
import type { RequestState } from "./state.js";
import { chooseRoom } from "./steady-room.js";
import { stripThinking } from "./thinking.js";

/** A history that is ready for the planner, with the room that the prompt and tools leave for it. */
export interface PreparedHistory {
  readonly route: Route;
  readonly entries: readonly Entry[];
  readonly repaired: RepairedHistory;
  readonly exchanges: readonly Exchange[];
  /** The seqs of the system prompt, whether it is sent in the history or in the body. */
  readonly promptSeqs: readonly number[];
  /** The repairs that took out thinking. */
  readonly strippedThinking: readonly Repair[];
  /** All other repairs that needed the whole history to find. */
  readonly repairs: readonly Repair[];
  /** The destination's body, with any prompt that belongs outside the history. */
  readonly body: JsonObject | undefined;
  readonly bodyTokens: number;
  /** The tokens of the body and of the system messages that open the history. */
  readonly fixedTokens: number;
  readonly thread?: string;
  readonly recallTool?: OfferedTool;
  readonly settings: PlanSettings;
}

/**
 * Adds any fields that the format requires in the body. A body with nothing but a history is left alone, because its
 * caller will add the other fields later, and ours might overwrite them.
 */
export function completeBody(
  { request, destination }: Route,
  body: JsonObject,
  messages: readonly Message[],
  repairs: Repair[],
) {
  const { codec } = destination;
  const isBare = request.codec === codec && Object.keys(request.body ?? {}).length <= 1;
  return isBare ? body : (codec.completeBody?.(body, messages, destination, repairs) ?? body);
}

/** Puts the system prompt where the destination wants it: in the body, or at the start of the messages. */
export function placePrompt(
  { destination, carriedPrompt }: Route,
  given: readonly Message[],
  repairs: Repair[],
): { body: JsonObject | undefined; messages: readonly Message[] } {
  const { codec, rules, converted, body } = destination;
  const messages = [...carriedPrompt, ...given];
  const opening = messages.slice(0, promptLength(messages));
  // A history cannot be empty, so a prompt with no messages after it stays in the history if the format allows that.
  const movesOut = rules.prompt === "outside" || (converted && opening.length < messages.length);
  if (!body || !codec.withPrompt || !movesOut) return { body, messages };
  const settings = rules.laterSystem === "nowhere" ? [] : opening.filter(isSetting);
  const prompt = opening.filter((message) => !settings.includes(message));
  for (const message of converted ? [] : prompt)
    repairs.push(repairAt(message, undefined, "a system message opens the history", "moved it to the system prompt"));
  const texts = prompt.filter(({ parts }) => parts.length > 0);
  return {
    body: texts.length > 0 ? codec.withPrompt(body, texts) : body,
    messages: [...settings, ...messages.slice(opening.length)],
  };
}

/**
 * Repairs the history and groups it into exchanges. Thinking is removed from the messages up to the seq `stripThrough`.
 * `entries` must have been through `resolveLinks`.
 *
 * @throws {ThreadfoldError} `cannot_fit` if the prompt and tools alone are over the budget.
 */
export function prepareHistory(
  entries: readonly Entry[],
  { memo, decisions }: RequestState,
  { route, meter, budget, policy, thread }: RequestSettings,
  stripThrough = 0,
): PreparedHistory {
  const { codec, rules, converted } = route.destination;
  const [strippedThinking, repairs]: [Repair[], Repair[]] = [[], []];
  const given = stripThinking(
    entries.map(({ message }) => message),
    stripThrough,
    strippedThinking,
  );
  const { body: placed, messages } = placePrompt(route, isolateFolded(given, decisions?.checkpoint), repairs);
  const body = placed && completeBody(route, placed, messages, repairs);
  const repaired = repairAndGroup(repairAroundPrograms(messages, route.destination, repairs), rules, memo.repaired);

  const isAsGiven = !converted && body === route.destination.body;
  const envelope = isAsGiven ? route.envelope : codec.readEnvelope(body ?? {}, route.destination.model);
  const bodyTokens = meter.envelopeTotal(envelope);
  const fixedTokens = bodyTokens + sum(repaired.prompt, meter.message);
  if (fixedTokens > budget) throw promptTooLarge(fixedTokens, budget);
  const room = chooseRoom({ budget, fixedTokens, system: envelope.system, repaired, decisions, meter });
  const recorded = decisions?.checkpoint?.recallTool;
  const recallTool = findRecallTool({ route, messages: given, hasThread: thread !== undefined, recorded });
  return {
    route,
    entries,
    repaired,
    exchanges: splitAsRecorded(repaired.exchanges, decisions?.checkpoint),
    promptSeqs: [...given.slice(0, promptLength(given)), ...repaired.prompt].map(({ seq }) => seq).filter(Boolean),
    strippedThinking,
    repairs: [...repairs, ...repaired.repairs],
    body,
    bodyTokens,
    fixedTokens,
    thread,
    recallTool,
    settings: {
      room,
      policy,
      meter,
      limits: rules,
      recallHint: writeRecallHint(recallTool, thread),
    },
  };
}
