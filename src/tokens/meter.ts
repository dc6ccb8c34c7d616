import { type Content, findProgram, type MediaPart, type Message, type Part } from "../core/message.js";
import { sum } from "../core/sum.js";
import { copyValue, sameValue } from "../core/values.js";
import type { Envelope, Tool } from "../formats/codec.js";
import { textOfMedia } from "../formats/parts.js";
import { findPageCount } from "./document-pages.js";
import type { Profile } from "./profiles.js";
import { recordingTokens } from "./recordings.js";
import type { CountText } from "./tokenizer.js";

/**
 * A signature contains the encrypted reasoning, and costs as much as that reasoning: about one token for this many
 * characters.
 */
const SIGNATURE_CHARS_PER_TOKEN = 4;

/**
 * Base64 in a text field is charged as text, at close to a token a character. It is estimated, because it is very slow
 * to encode.
 */
const INLINE_FILE = /(;base64,[A-Za-z0-9+/]{256}[A-Za-z0-9+/]*)/;
const O200K_TOKENS_PER_BASE64_CHAR = 0.7;

/** The size of the hidden prompt that explains an output schema, as a share of the hidden prompt for tools. */
const OUTPUT_PROMPT_SHARE = 0.3;

interface EnvelopeTokens {
  readonly system: number;
  readonly tools: number;
}

/** Counts tokens for one model. Parts and messages never change, so each is counted once. */
export class Meter {
  readonly #profile: Profile;
  readonly #count: CountText;
  readonly #counted = new WeakMap<Part | Message, number>();
  #last?: { readonly envelope: unknown; readonly tokens: EnvelopeTokens };

  constructor(profile: Profile, count: CountText) {
    this.#profile = profile;
    this.#count = count;
  }

  readonly text: CountText = (text) => {
    const { ratio } = this.#profile;
    if (!text.includes(";base64,")) return Math.ceil(this.#count(text) * ratio);
    const base64Ratio = Math.max(1, O200K_TOKENS_PER_BASE64_CHAR * ratio);
    const tokens = text
      .split(INLINE_FILE)
      .map((piece, at) => (at % 2 ? piece.length * base64Ratio : this.#count(piece) * ratio));
    return Math.ceil(sum(tokens, Number));
  };

  readonly part = (part: Part): number =>
    this.#once(part, () => (findProgram(part) ? 0 : this.#framing(part) + this.#body(part) + this.#loaded(part)));

  readonly message = (message: Message): number =>
    this.#counted.get(message) ??
    this.#once(message, () => sum(message.parts, this.part) + (message.name ? 1 + this.text(message.name) : 0));

  readonly media = (media: MediaPart): number => this.part(media) - this.#framing(media);

  /** Sets a part's count to one that was made earlier. The part may now contain only a placeholder. */
  remember(part: Part, tokens: number): void {
    this.#counted.set(part, tokens);
  }

  /**
   * What a request costs before its first message. The last result is cached, because the prompt and tools rarely
   * change.
   */
  envelope(envelope: Envelope): EnvelopeTokens {
    if (!this.#last || !sameValue(this.#last.envelope, envelope))
      this.#last = { tokens: this.#envelope(envelope), envelope: copyValue(envelope) };
    return this.#last.tokens;
  }

  envelopeTotal(envelope: Envelope): number {
    const { system, tools } = this.envelope(envelope);
    return system + tools;
  }

  #json(value: unknown, share = 1): number {
    return Math.ceil(share * this.text(JSON.stringify(value) ?? ""));
  }

  #tool({ name, description = "", parameters = {}, deferred }: Tool): number {
    if (deferred === "all") return 0;
    const { perTool, schemaShare } = this.#profile;
    return perTool + this.text(`${name} ${description}`) + (deferred ? 0 : this.#json(parameters, schemaShare.tool));
  }

  /** The tokens of the deferred tools whose definitions the provider inserts where `part` refers to them. */
  #loaded({ provides = [] }: Part): number {
    return sum(provides, ({ loads }) => (typeof loads === "object" ? this.#tool(loads) : 0));
  }

  #envelope(envelope: Envelope): EnvelopeTokens {
    const { system, tools, hostedTools, namespaces = [], toolChoice, outputSchema, thinks } = envelope;
    const { perRequest, perText, perTool, perHostedTool, toolPrompt, thinkingPrompt, schemaShare } = this.#profile;
    const isForced = toolChoice === "required" || typeof toolChoice === "object";
    return {
      system: perRequest + (thinks ? thinkingPrompt : 0) + sum(system, (text) => perText + this.text(text)),
      tools:
        (tools.length + hostedTools.length > 0 ? toolPrompt[isForced ? "forced" : "auto"] : 0) +
        sum(tools, (tool) => this.#tool(tool)) +
        sum(new Set(namespaces), (text) => perTool + this.text(text)) +
        sum(hostedTools, ({ definition, deferred }) => (deferred ? 0 : perHostedTool + this.#json(definition))) +
        (outputSchema
          ? Math.ceil(toolPrompt.auto * OUTPUT_PROMPT_SHARE) + this.#json(outputSchema, schemaShare.output)
          : 0),
    };
  }

  #once(key: Part | Message, count: () => number): number {
    const tokens = this.#counted.get(key) ?? count();
    this.#counted.set(key, tokens);
    return tokens;
  }

  #framing({ type }: Part): number {
    const { perCall, perResult, perText } = this.#profile;
    return type === "call" ? perCall : type === "result" ? perResult : perText;
  }

  #body(part: Part): number {
    const signatureTokens = Math.ceil((part.signature?.length ?? 0) / SIGNATURE_CHARS_PER_TOKEN);
    switch (part.type) {
      case "text":
        return signatureTokens + this.text(part.text);
      case "reasoning":
        return Math.max(signatureTokens, this.text(part.text));
      case "call":
        return signatureTokens + this.text(part.name) + this.text(part.arguments);
      case "result":
        return sum(part.content, (inner: Content) => 1 + this.part(inner) - this.#framing(inner));
      case "opaque":
        return signatureTokens + this.text(part.text) + sum(part.media, this.media);
      case "media":
        return signatureTokens + this.#file(part);
    }
  }

  #file(media: MediaPart): number {
    if (media.kind === "image") return this.#profile.image(media);
    if (media.kind !== "document") return recordingTokens(media, media.kind);
    const text = textOfMedia(media);
    return text === undefined ? findPageCount(media) * this.#profile.perPage : this.text(text);
  }
}
