// For an agent whose log is in no provider's format. It is read as neutral messages, and written in a model's format.

import { scalarText, toJsonText } from "../../core/json.js";
import { type CallPart, isReasoning, type Message } from "../../core/message.js";
import { quoted } from "../../core/text.js";
import { measure } from "../../core/values.js";
import { EMPTY_ENVELOPE, type Format } from "../../formats/codec.js";
import { CODECS } from "../../formats/codecs.js";
import { findVendor } from "../../formats/model-names.js";
import { type History, type LoggedCompaction, listMessages, type Step, toHistory } from "./history.js";
import { type Conversation, type LeaveOut, THINKING } from "./log-reader.js";

/** Any reasoning in it is a block of Anthropic's. */
export interface NeutralMessage extends Pick<Message, "role" | "parts"> {
  readonly at?: number;
  /** The model that wrote it. */
  readonly model?: string;
}

export type NeutralStep = NeutralMessage | { readonly compaction: LoggedCompaction };

export function callPart(id: unknown, name: unknown, input: unknown): CallPart {
  measure(input, `The input of the call ${quoted(scalarText(id))}`);
  return { type: "call", id: scalarText(id), name: scalarText(name), arguments: toJsonText(input ?? {}) };
}

const formatFor = (model: string | undefined): Format =>
  findVendor(model) === "anthropic" ? "anthropic" : "openai-chat";

const listModels = (steps: readonly NeutralStep[]): string[] =>
  steps.flatMap((step) => ("model" in step && step.model ? [step.model] : []));

function write(step: NeutralStep, format: Format, leaveOut?: LeaveOut): Step[] {
  if ("compaction" in step) return [step];
  const parts = step.parts.filter((part) => format === "anthropic" || !isReasoning(part));
  leaveOut?.(THINKING, step.parts.length - parts.length);
  if (parts.length === 0) leaveOut?.("message with nothing to send");
  const written = parts.length === 0 ? [] : CODECS[format].write({ role: step.role, parts, seq: 1 });
  return written.map((message) => ({ message, at: step.at, format }));
}

/**
 * Writes each message in the format of the model in use at that point, so that a later change of model leaves stored
 * messages unchanged.
 */
function writeHistory(steps: readonly NeutralStep[]): History {
  let [model] = listModels(steps);
  return toHistory(
    steps.flatMap((step) => {
      model = ("model" in step && step.model) || model;
      return write(step, formatFor(model));
    }),
  );
}

/** Its request is in the format that its last model speaks. */
export function writeConversation(
  steps: readonly NeutralStep[],
  listAbandoned: () => Iterable<readonly NeutralStep[]>,
  leaveOut: LeaveOut,
): Omit<Conversation, "session"> {
  const model = listModels(steps).at(-1);
  const format = formatFor(model);
  const messages = listMessages(toHistory(steps.flatMap((step) => write(step, format, leaveOut))));
  return {
    format,
    body: { ...CODECS[format].build({ ...EMPTY_ENVELOPE, model }), messages },
    live: writeHistory(steps),
    *listAbandoned() {
      for (const branch of listAbandoned()) yield writeHistory(branch);
    },
  };
}
