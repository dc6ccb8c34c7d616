import { type Exchange, toExchanges } from "../compaction/exchange.js";
import { flatMap } from "../core/flat-map.js";
import { type Message, type Part, promptLength } from "../core/message.js";
import { sameValue } from "../core/values.js";
import { repairHistory } from "../formats/repair/index.js";
import type { Repair } from "../formats/repair/repair.js";
import type { Rules } from "../formats/rules.js";

/** A history that is valid as a whole, grouped for the planner. */
export interface RepairedHistory {
  readonly given: readonly Message[];
  /** The system messages that open it. */
  readonly prompt: readonly Message[];
  readonly exchanges: readonly Exchange[];
  readonly repairs: readonly Repair[];
  /** Whether it has a part that a later message could turn into a fault. */
  readonly awaitsAnswer: boolean;
}

const awaitsAnswer = (messages: readonly Message[]): boolean =>
  messages.some(({ parts }) => parts.some((part) => part.type === "opaque" && part.awaitsAnswer));

/** Whether `part` may depend on an earlier exchange, or make a repair there needless. */
const reachesBack = (part: Part): boolean =>
  part.needs !== undefined ||
  (part.type === "opaque" && (part.mayBeResult === true || (part.mayBeCallFor ?? part.mayAnswer) !== undefined));

/**
 * Extends `earlier` with the new messages at the end of `given`. Returns `undefined` if they need repair or could
 * affect an earlier exchange, in which case the whole history must be repaired again.
 */
function extend(earlier: RepairedHistory, given: readonly Message[], rules: Rules): RepairedHistory | undefined {
  // The last exchange is repaired again, because the new messages may belong to it or conflict with it.
  const [start] = earlier.exchanges.at(-1)?.messages ?? [];
  const from = start ? earlier.given.lastIndexOf(start) : -1;
  if (!start || from < 0 || start.role === "system" || earlier.awaitsAnswer) return undefined;
  if (earlier.repairs.some(({ seq = 0 }) => seq >= start.seq)) return undefined;
  if (!earlier.given.every((message, at) => sameValue(message, given[at]))) return undefined;
  if (earlier.exchanges.some(({ isInterrupted, messages }) => isInterrupted && (messages.at(-1)?.seq ?? 0) > start.seq))
    return undefined;
  if (given.slice(from).some(({ parts }) => parts.some(reachesBack))) return undefined;
  const repairs: Repair[] = [];
  const end = repairHistory(given.slice(from), { ...rules, opening: "anything" }, repairs);
  if (repairs.length > 0 || end[0] !== start) return undefined;
  const exchanges = [...earlier.exchanges.slice(0, -1), ...toExchanges(end)];
  return { ...earlier, given, exchanges, awaitsAnswer: awaitsAnswer(end) };
}

/** Repairs a history and groups it into exchanges. `earlier` only saves work, when `given` is a continuation of it. */
export function repairAndGroup(given: readonly Message[], rules: Rules, earlier?: RepairedHistory): RepairedHistory {
  const extended = earlier && extend(earlier, given, rules);
  if (extended) return extended;
  const repairs: Repair[] = [];
  const repaired = repairHistory(given, rules, repairs);
  const start = promptLength(repaired);
  const exchanges = toExchanges(repaired.slice(start));
  return { given, prompt: repaired.slice(0, start), exchanges, repairs, awaitsAnswer: awaitsAnswer(repaired) };
}

/**
 * Returns at least the last `count` messages, in order. Returns none if exchanges interleave, since their order is then
 * unclear.
 */
export function lastMessages({ prompt, exchanges }: RepairedHistory, count: number): Message[] {
  const last = exchanges.slice(-count);
  if (last.some(({ isInterrupted }) => isInterrupted)) return [];
  return [...(last.length === exchanges.length ? prompt : []), ...flatMap(last, ({ messages }) => messages)];
}
