import type { JsonObject } from "./json.js";
import type { Need, Provision } from "./links.js";

/** A message's role is `"tool"` if it has results and nothing that the user said, whatever its format calls it. */
export type Role = "system" | "user" | "assistant" | "tool";

interface Sourced {
  /** The provider's JSON that this was read from. It is sent unchanged, or patched if `edited` is set. */
  readonly raw?: JsonObject;
  readonly edited?: true;
}

interface PartBase extends Sourced {
  /** `#42.2`, set when the message has several parts. */
  readonly handle?: string;
  /** Present if the provider verifies this part. Such a part may be dropped whole, but never edited. */
  readonly signature?: string;
  /** What it provides to later parts, apart from its id. */
  readonly provides?: readonly Provision[];
  /** What it needs from earlier parts. */
  readonly needs?: readonly Need[];
  /** Whether it is an anchor: a block that replaces the history before it, such as a provider's own compaction. */
  readonly anchor?: boolean;
}

export interface TextPart extends PartBase {
  readonly type: "text";
  readonly text: string;
  /** Whether it is the text of an attached file, and not the speaker's own words. */
  readonly isAttachment?: boolean;
}

export interface ReasoningPart extends PartBase {
  readonly type: "reasoning";
  readonly text: string;
}

export interface CallPart extends PartBase {
  readonly type: "call";
  /** Empty where the format pairs calls and results by name. */
  readonly id: string;
  readonly name: string;
  /** JSON text. */
  readonly arguments: string;
  /** Whether the tool takes plain text, which `arguments` wraps as `{"input": text}`. */
  readonly freeform?: boolean;
  /** Whether the result may come in a later request, or never. */
  readonly async?: boolean;
}

export interface ResultPart extends PartBase {
  readonly type: "result";
  readonly id: string;
  readonly name?: string;
  readonly content: readonly Content[];
  readonly isError: boolean;
  readonly freeform?: boolean;
  /** Whether more results for the same call will follow. */
  readonly running?: boolean;
  /** Whether it answers no call, like the output of a scheduled task. */
  readonly standsAlone?: boolean;
}

export type MediaKind = "image" | "audio" | "video" | "document";

/**
 * An image, a recording or a document. With neither `data` nor `url`, it names a file that only its provider can open.
 */
export interface MediaPart extends PartBase {
  readonly type: "media";
  readonly kind: MediaKind;
  readonly mediaType?: string;
  /** Base64. */
  readonly data?: string;
  readonly url?: string;
  readonly filename?: string;
  readonly detail?: string;
}

/** A part that only its own provider understands. It is counted, and passed through unchanged. */
export interface OpaquePart extends PartBase {
  readonly type: "opaque";
  readonly label: string;
  /** Its readable fields, for counting. */
  readonly text: string;
  readonly media: readonly MediaPart[];
  /** Whether its long texts may be clipped like any output, because its provider does not verify them. */
  readonly editable?: boolean;
  /** A valid form with no content, for when clipping is not enough. */
  readonly stub?: JsonObject;
  /** The id by which a later part may refer to it. */
  readonly id?: string;
  /** For a part of unknown type, the ids that it mentions. It may be the answer to a call with any of those ids. */
  readonly mayAnswer?: readonly string[];
  /** Whether the provider rejects it if the conversation continues with nothing that refers to its `id`. */
  readonly awaitsAnswer?: boolean;
  /**
   * Present if it refers to an item on the provider's server that may be a call. The value is the type of item that
   * would answer that call, or `ANY_CALL`.
   */
  readonly mayBeCallFor?: string;
  /** Whether it refers to an item on the provider's server that may be the result of a call earlier in its turn. */
  readonly mayBeResult?: boolean;
  /**
   * Whether it is a system message that only changes settings, such as the reasoning effort. It is allowed anywhere.
   */
  readonly isSetting?: boolean;
}

export type Content = TextPart | MediaPart | OpaquePart;

export type Part = Content | ReasoningPart | CallPart | ResultPart;

/** One message, in a form that is the same for every wire format. */
export interface Message extends Sourced {
  /** Its position, from 1. A message that threadfold adds takes the seq of the message that it was added for. */
  readonly seq: number;
  readonly role: Role;
  readonly parts: readonly Part[];
  /** The speaker's name, where the format has one. */
  readonly name?: string;
  /** Whether it continues the same reply when it directly follows another assistant message. */
  readonly joins?: boolean;
  /** The real author, when a message is sent in the user's or assistant's role because the format has no better one. */
  readonly from?: "system" | "tool" | "threadfold";
}

export const textPart = (text: string): TextPart => ({ type: "text", text });

export function edit<T extends Part | Message>(original: T, changes: Partial<T>): T {
  return { ...original, ...changes, edited: true };
}

/** `message` with `change` applied to each part, or the same object if that changes nothing. */
export function mapParts(message: Message, change: (part: Part) => Part | undefined): Message {
  const parts = message.parts.map(change);
  if (parts.every((part, at) => part === message.parts[at])) return message;
  return edit(message, { parts: parts.filter((part) => part !== undefined) });
}

export const isText = (part: Part): part is TextPart => part.type === "text";
export const isCall = (part: Part): part is CallPart => part.type === "call";
export const isResult = (part: Part): part is ResultPart => part.type === "result";
export const isMedia = (part: Part): part is MediaPart => part.type === "media";
export const isReasoning = (part: Part): part is ReasoningPart => part.type === "reasoning";
export const isAnchor = (part: Part): boolean => part.anchor === true;
export const isSetting = ({ parts }: Message): boolean => parts[0]?.type === "opaque" && parts[0].isSetting === true;

/** Everything that `part` provides to later parts, including its id. */
export function listProvisions(part: Part): readonly Provision[] {
  const id = part.type === "call" || part.type === "opaque" ? part.id : undefined;
  return id ? [{ kind: "call", id }, ...(part.provides ?? [])] : (part.provides ?? []);
}

/** The deferred tools that `part` brings into the context. */
export function loadedBy(part: Part): readonly Provision[] {
  const own = part.provides?.filter(({ loads }) => loads) ?? [];
  return part.type === "result" ? [...own, ...part.content.flatMap(loadedBy)] : own;
}

/**
 * The provider-side program that made this call or awaits this result. The model sees neither part, so they take no
 * room.
 */
export const findProgram = ({ needs }: Part): Need | undefined => needs?.find(({ kind }) => kind === "program");

export function textOf(parts: readonly Part[], separator = "\n"): string {
  return parts
    .filter(isText)
    .map((part) => part.text)
    .join(separator);
}

/** Every image and file in `part`, however it is nested. */
export function mediaIn(part: Part): readonly MediaPart[] {
  if (part.type === "result") return part.content.flatMap(mediaIn);
  return part.type === "opaque" ? part.media : part.type === "media" ? [part] : [];
}

export const isFromUser = (message: Message): boolean => message.role === "user" && message.from === undefined;

/** User text that comes along with tool results does not start a turn. It belongs to the turn that made the calls. */
export const startsTurn = (message: Message): boolean => isFromUser(message) && !message.parts.some(isResult);

export function continuesReply(message: Message, previous: Message | undefined): boolean {
  return message.role === "assistant" && message.joins === true && previous?.role === "assistant";
}

/** How many messages at the start of a history are its system prompt. */
export function promptLength(messages: readonly Message[]): number {
  const first = messages.findIndex((message) => message.role !== "system");
  return first < 0 ? messages.length : first;
}
