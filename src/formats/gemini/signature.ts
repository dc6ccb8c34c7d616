import { stringOf } from "../../core/json.js";

/**
 * Passes Gemini's signature check, at some cost in quality: https://ai.google.dev/gemini-api/docs/thought-signatures
 */
export const PLACEHOLDER_SIGNATURE = "skip_thought_signature_validator";

/** A signature, unless it is the placeholder, which signs nothing and contains no reasoning. */
export const realSignature = (value: unknown): string | undefined =>
  value === PLACEHOLDER_SIGNATURE ? undefined : stringOf(value);
