import { type JsonObject, objectOf, scalarText, stringOf } from "../../core/json.js";

/** Why a reply ended before the model had finished. */
export type CutOff = "connection" | "error" | "output-limit" | "filter";

/** Assembles one reply from the events of its stream. If there are several choices, it takes the first. */
export interface ReplyAssembler {
  /** Takes an event, or a whole reply. */
  add(event: JsonObject): void;
  /** The provider's own stop reason, once that has arrived. */
  stopReason(): unknown;
  /** Everything that the assembler is holding, as plain data, so that its size can be measured. */
  held(): unknown;
  /** The reply so far. If it was cut off, parts that are invalid in a request, such as half a call, are left out. */
  messages(isCutOff: boolean): JsonObject[];
}

const CUTTING_REASONS: readonly (readonly [RegExp, CutOff])[] = [
  [/^(length|model_length|max_(output_)?tokens|model_context_window_exceeded|incomplete)$/i, "output-limit"],
  [/^refusal$|content_filter|guardrail|safety|recitation|blocklist|prohibited|^spii$/i, "filter"],
  [/^(error|failed|cancelled|insufficient_system_resource)$|^malformed_/i, "error"],
];

/** Classifies any provider's stop reason. `undefined` if the reply ended normally. */
export const readStopReason = (reason: unknown): CutOff | undefined =>
  CUTTING_REASONS.find(([pattern]) => pattern.test(scalarText(reason)))?.[1];

/** Joins two pieces of a streamed text. Either may be missing. */
export const joinText = (before: unknown, more: unknown): string => (stringOf(before) ?? "") + (stringOf(more) ?? "");

/** Gemini leaves out an index of 0. */
export const findFirstChoice = (choices: readonly unknown[]): JsonObject | undefined =>
  choices.map(objectOf).find(({ index }) => !index);

/** `items` without any trailing items that match `shouldDrop`. */
export const dropTrailing = <T>(items: readonly T[], shouldDrop: (item: T) => boolean): T[] =>
  items.slice(0, items.findLastIndex((item) => !shouldDrop(item)) + 1);
