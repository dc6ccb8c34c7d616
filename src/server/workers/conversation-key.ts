import { createHash } from "node:crypto";
import { toBuffer } from "../../core/values.js";
import type { Job } from "../proxy/fitter.js";

/** Room for a system prompt and tools, which some clients put before the history. */
const SEARCHED_BYTES = 512 * 1024;
const SAMPLE_CHARS = 1024;

/** Quotes inside a JSON string are escaped, so no text can match these. */
const OPENINGS = [/"role":\s*"user"/, /"(?:role|type)":\s*"(?:assistant|model|reasoning|function_call)"/];

/** The start of the first question and of the first reply. The prompt is left out, because many share one and it may hold a clock. */
function sample(body: Uint8Array): string[] {
  const text = toBuffer(body).toString("latin1", 0, SEARCHED_BYTES);
  const starts = OPENINGS.map((opening) => Math.max(0, text.search(opening)));
  return starts.map((start) => text.slice(start, start + SAMPLE_CHARS));
}

/**
 * A key that the turns of one conversation share, found without parsing the body. It chooses only whose caches are
 * used, so a wrong guess costs time and changes no result. One caller's compressed bodies are taken for one conversation.
 */
export function findConversationKey({ thread, body, credentials, headers }: Job): string {
  const traits = thread ? [thread.id] : [credentials, headers["content-encoding"] ?? sample(body)];
  return createHash("sha256").update(JSON.stringify(traits)).digest("base64");
}
