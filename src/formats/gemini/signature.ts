import { stringOf } from "../../core/json.js";

/** Passes the check on signatures, at some cost in quality: https://ai.google.dev/gemini-api/docs/thought-signatures */
export const PLACEHOLDER_SIGNATURE = "skip_thought_signature_validator";

/** The placeholder signs nothing, and holds no reasoning. */
export const realSignature = (value: unknown): string | undefined =>
  value === PLACEHOLDER_SIGNATURE ? undefined : stringOf(value);
