import { handleOf } from "../core/handles.js";
import { toJsonText, tryParseJson } from "../core/json.js";
import { type Content, type Message, type Part, textPart } from "../core/message.js";
import { wellFormed } from "../core/values.js";
import type { Codec, Envelope } from "./codec.js";
import { findVendor } from "./model-names.js";
import { textOfMedia } from "./parts.js";

/** Something that the target format cannot express. */
export interface Omission {
  /** A handle, or the name of a field of the body. */
  readonly handle: string;
  readonly reason: string;
  readonly part?: Part;
}

function omission({ format }: Codec, handle: string, what: string, part?: Part): Omission {
  return { handle, reason: `${what} cannot be converted to ${format}`, part };
}

/**
 * Drops `message`'s provider JSON and whatever `target` cannot express, so that `target` writes it from its parts
 * alone.
 */
export function convertMessage(message: Message, target: Codec, omissions: Omission[]): Message {
  const omit = (handle: string, what: string, part?: Part): void => {
    omissions.push(omission(target, handle, what, part));
  };
  const convertContent = (part: Content, handle: string): Content[] => {
    if (part.type === "text") return [textPart(part.text)];
    if (part.type === "opaque") {
      omit(handle, `the provider's own ${part.label}`, part);
      return [];
    }
    const text = textOfMedia(part);
    if (text !== undefined) return [{ ...textPart(text), isAttachment: true }];
    if (target.accepts(part, message.role)) return [{ ...part, raw: undefined, signature: undefined }];
    omit(handle, `this ${part.kind}`, part);
    return [textPart(`[${part.kind} ${handle} is not available here]`)];
  };
  const convertPart = (part: Part): Part[] => {
    const handle = handleOf(message, part);
    switch (part.type) {
      case "reasoning":
        omit(handle, "reasoning", part);
        return [];
      case "call": {
        const value = part.arguments.trim() === "" ? {} : tryParseJson(part.arguments);
        const text = value === undefined ? part.arguments : toJsonText(wellFormed(value));
        return [{ type: "call", id: part.id, name: part.name, arguments: text, handle }];
      }
      case "result": {
        const content = part.content.flatMap((inner) => convertContent(inner, handle));
        return [{ type: "result", id: part.id, name: part.name, content, isError: part.isError, handle }];
      }
      default:
        return convertContent(part, handle).map((converted) => ({ ...converted, handle }));
    }
  };
  if (message.name !== undefined) omit(handleOf(message), "the speaker's name");
  return { seq: message.seq, role: message.role, joins: message.joins, parts: message.parts.flatMap(convertPart) };
}

/** An ARN, or an id such as `amazon.nova-pro-v1:0`, which may have a region in front. */
const BEDROCK_MODEL = /^(arn:aws|[a-z][a-z\d-]{0,30}\.[a-z])/;

/**
 * Whether the format's API can serve `model`. OpenAI's formats and the AI SDK reach any vendor through gateways. The
 * others serve only their own.
 */
export function serves({ format }: Codec, model: string | undefined): boolean {
  if (format === "anthropic") return findVendor(model) === "anthropic";
  if (format === "bedrock-converse") return BEDROCK_MODEL.test(model ?? "");
  return format !== "gemini" || findVendor(model) === "google";
}

/** The parts of `envelope` that `target` can express. `model` replaces the envelope's own. */
export function convertEnvelope(
  envelope: Envelope,
  target: Codec,
  model: string | undefined,
  omissions: Omission[],
): Envelope {
  const omit = (handle: string, what: string): void => {
    omissions.push(omission(target, handle, what));
  };
  const keepsModel = serves(target, envelope.model);
  if (model === undefined && envelope.model !== undefined && !keepsModel) omit("model", `the model ${envelope.model}`);
  for (const { name } of envelope.hostedTools) omit("tools", `the provider's own tool ${name}`);
  for (const name of envelope.otherFields) omit(name, "this setting");
  const { toolChoice } = envelope;
  // Namespaces let two tools share a name, which no other format does.
  const byName = new Map(envelope.tools.toReversed().map((tool) => [tool.name, tool]));
  const tools = envelope.tools.filter((tool) => byName.get(tool.name) === tool);
  for (const tool of envelope.tools)
    if (byName.get(tool.name) !== tool) omit("tools", `a second tool named ${tool.name}`);
  const canChoose = tools.some(({ name }) => typeof toolChoice !== "object" || name === toolChoice.name);
  const chosenModel = model ?? (keepsModel ? envelope.model : undefined);
  if (
    toolChoice === "none" &&
    canChoose &&
    target.format === "bedrock-converse" &&
    findVendor(chosenModel) !== "anthropic"
  )
    omit("tools", "a tool that the model may not call");
  if (toolChoice && !canChoose) omit("tools", "the choice of a tool that is left out");
  return {
    ...envelope,
    tools,
    model: chosenModel,
    toolChoice: canChoose ? toolChoice : undefined,
  };
}
