import type { JsonObject } from "../core/json.js";
import type { ToolDefinition } from "../core/links.js";
import type { MediaPart, Message, Role } from "../core/message.js";
import type { Repair } from "./repair/repair.js";
import type { Rules } from "./rules.js";
import type { Usage } from "./usage.js";

export const FORMATS = [
  "openai-chat",
  "openai-responses",
  "anthropic",
  "gemini",
  "ai-sdk",
  "bedrock-converse",
] as const;

/**
 * The shape of a request body, named for its API:
 *
 * - `"openai-chat"`: OpenAI's Chat Completions and compatible servers. This is the default if the input could be
 * several.
 * - `"openai-responses"`: OpenAI's Responses API.
 * - `"anthropic"`: Anthropic's Messages API.
 * - `"gemini"`: Gemini's `generateContent`.
 * - `"ai-sdk"`: the options of the Vercel AI SDK's `generateText` and `streamText`.
 * - `"bedrock-converse"`: Amazon Bedrock's Converse API.
 */
export type Format = (typeof FORMATS)[number];

export interface Tool extends ToolDefinition {
  /** How much of the tool is hidden from the model until a tool search loads it. */
  readonly deferred?: "all" | "schema";
}

/** A tool that the provider defines, such as web search. */
export interface HostedTool {
  readonly name: string;
  readonly definition: JsonObject;
  readonly deferred?: "all";
}

export type ToolChoice = "auto" | "none" | "required" | { readonly name: string };

/** Everything in a request except its history, in a form that is the same for every format. */
export interface Envelope {
  readonly model?: string;
  /** The system prompt, if it is outside the history. */
  readonly system: readonly string[];
  readonly tools: readonly Tool[];
  readonly hostedTools: readonly HostedTool[];
  /** The name and description of each group of tools. */
  readonly namespaces?: readonly string[];
  readonly toolChoice?: ToolChoice;
  readonly outputSchema?: unknown;
  readonly maxOutputTokens?: number;
  /** Whether the request turns thinking on, or sets how much. */
  readonly thinks?: boolean;
  /** Whether the history is on the provider's server, so that the body has only what is new. */
  readonly continuesServerState?: boolean;
  /**
   * Whether a token resumes the reply at the end of the history. The token is valid only if the rest of the request is
   * unchanged.
   */
  readonly resumesReply?: boolean;
  /** The names of the body's other fields, which cannot be converted to another format. */
  readonly otherFields: readonly string[];
}

export const EMPTY_ENVELOPE: Envelope = { system: [], tools: [], hostedTools: [], otherFields: [] };

export interface History {
  /** The field of the body that holds the history. */
  readonly key: string;
  /** The messages, with any shorthand such as a bare string expanded. Anything but an array is bad input. */
  readonly messages: unknown;
}

export type ParsedMessage = Omit<Message, "seq" | "raw">;

/** What a provider's SDK returns for one call. */
export interface Reply {
  readonly messages: readonly unknown[];
  readonly usage: unknown;
}

/** Where a request is going. */
export interface Target {
  readonly model: string | undefined;
  /** `undefined` when the caller gave a bare array of messages. */
  readonly body: JsonObject | undefined;
  /** Whether the history, or some of it, was written for another format. */
  readonly converted: boolean;
}

/**
 * Whether a request stays in its format but names another vendor's model. A request that is converted, or names no
 * model, gets all the rules of the format's own provider.
 */
export const isForOtherVendor = ({ model, converted }: Target, isOwn: (model: string) => boolean): boolean =>
  !converted && model !== undefined && !isOwn(model);

/** Everything that threadfold knows about one wire format. */
export interface Codec {
  readonly format: Format;
  history(body: JsonObject): History;
  /** `model` is the caller's override of the body's model. It can affect which tools are deferred. */
  readEnvelope(body: JsonObject, model?: string): Envelope;
  /**
   * The fields in which an SDK takes live objects, such as a client. They are not sent as JSON, so they are never
   * traversed.
   */
  liveFields?(body: JsonObject): readonly string[];
  /** Reads one message. Throws `invalid_input`, naming the faulty field under `path`. */
  read(raw: JsonObject, path: string): ParsedMessage;
  /** Patches the `raw` JSON of an edited message, or builds the JSON from its parts if there is none. */
  write(message: Message): JsonObject[];
  /** Builds a body with an empty history and no system prompt, for converting a request to this format. */
  build(envelope: Envelope): JsonObject;
  /** Adds to the system prompt. Absent if this format keeps the prompt only in the history. */
  withPrompt?(body: JsonObject, prompt: readonly Message[]): JsonObject;
  /** Whether `write` can express `media` from another format. */
  accepts(media: MediaPart, role: Role): boolean;
  rules(target: Target): Rules;
  /** Repairs the faults that only this format can have. It runs after planning, so it must add few tokens, if any. */
  repair?(messages: readonly Message[], target: Target, repairs: Repair[]): readonly Message[];
  /** Adds to the body anything that `messages` require. It runs before planning, so that the addition is counted. */
  completeBody?(body: JsonObject, messages: readonly Message[], target: Target, repairs: Repair[]): JsonObject;
  /** Repairs the written body, for rules that span its prompt, tools and history. */
  repairBody?(body: JsonObject, target: Target, repairs: Repair[]): JsonObject;
  /** Adds cache markers after the prompt and after the messages at `ends`. Absent if the provider needs none. */
  markCache?(body: JsonObject, ends: readonly number[], model: string | undefined): JsonObject;
  /**
   * The body as plain data that can be stored, with no live objects or credentials. Absent if it is always plain data.
   */
  atRest?(body: JsonObject): JsonObject;
  /** The reverse of `atRest`: turns a stored body back into one that the SDK accepts. */
  fromRest?(body: JsonObject): JsonObject;
  /** Returns `undefined` if `raw` is not a whole reply in this format. */
  readReply(raw: JsonObject): Reply | undefined;
  /**
   * Removes the fields that a reply has but a request may not. Threads store hashes of the result, so it must stay
   * stable, like `toIdentity`.
   */
  sendable?(raw: JsonObject): JsonObject;
  /** Returns `undefined` if `raw` is not this format's usage. */
  readUsage(raw: JsonObject): Usage | undefined;
}
