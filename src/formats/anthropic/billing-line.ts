// Claude Code's first system block is a billing line that differs on each request. It is for Anthropic's server, and is
// not part of the cached prompt.
import { type JsonObject, withEach } from "../../core/json.js";

const LABEL = "x-anthropic-billing-header:";

export const isBillingLine = (text: unknown): boolean =>
  typeof text === "string" && text.startsWith(LABEL) && /^.{0,500}$/.test(text);

/**
 * Blanks the billing line, so that the body is the same on every request. The block itself stays, because erasures
 * refer to blocks by position.
 */
export const withBlankBillingLine = (body: JsonObject): JsonObject =>
  withEach(body, "system", (block) => (isBillingLine(block.text) ? { ...block, text: LABEL } : block));
