// A file that is no agent's log: a request, or its messages.
import { ThreadfoldError } from "../core/errors.js";
import { isList, isObject, type JsonObject, listOf, objectOf } from "../core/json.js";
import { formatCount } from "../core/text.js";
import { isShownMessage, readShownThread } from "./shown-thread.js";
import type { Transcript } from "./transcript.js";

const HISTORY_KEYS = ["messages", "input", "contents", "prompt"];

export const EXPECTED =
  "Give a request body, an array of messages, JSON Lines of messages, the output of show --json, a log of Claude Code, Codex, pi or Gemini CLI, or an export of opencode or ChatGPT.";

/** The `kind` of an exported snapshot, which has `messages` too but is no request. */
export const SNAPSHOT_KIND = "threadfold-snapshot";

export const badFile = (message: string): ThreadfoldError => new ThreadfoldError("invalid_input", message);

/** A valid file that holds no conversation. When importing a folder, such a file is skipped. */
export class NoConversation extends ThreadfoldError {
  constructor(message: string) {
    super("invalid_input", message);
  }
}

export const isMessage = (value: unknown): boolean => isObject(value) && ("role" in value || "parts" in value);

const isBody = (value: unknown): value is JsonObject =>
  isObject(value) &&
  !("role" in value) &&
  [...HISTORY_KEYS, "previous_response_id", "conversation"].some((key) => key in value);

/** Files that were exported or typed often have "User" or "ASSISTANT". */
export function withPlainRole(message: JsonObject): JsonObject {
  const role = typeof message.role === "string" ? message.role.trim().toLowerCase() : message.role;
  return role === message.role ? message : { ...message, role };
}

export function withPlainRoles(input: JsonObject | readonly unknown[]): object {
  const lower = (message: unknown) => (isObject(message) ? withPlainRole(message) : message);
  if (isList(input)) return input.map(lower);
  const histories = HISTORY_KEYS.flatMap((key) => (isList(input[key]) ? [[key, input[key].map(lower)]] : []));
  return { ...input, ...Object.fromEntries(histories) };
}

function findInput(values: readonly unknown[]): JsonObject | readonly unknown[] {
  const [first] = values;
  if (values.length === 0) throw new NoConversation(`It is empty. ${EXPECTED}`);
  if (objectOf(first).kind === SNAPSHOT_KIND) throw badFile("It is a snapshot. Use threadfold snapshot import.");
  if (values.length === 1 && (isList(first) || isBody(first))) return first;
  if (values.every((value) => isList(value) || isBody(value)))
    throw badFile(
      `It holds ${formatCount(values.length)} conversations. Pass one of them, as in: head -n 1 FILE | threadfold fit -`,
    );
  if (values.some(isMessage)) return values;
  throw new NoConversation(`It is JSON, but not a conversation. ${EXPECTED}`);
}

/** `values` are all the JSON values of the file. */
export function readPlainInput(values: readonly unknown[]): Transcript {
  const input = findInput(values);
  const isShown = (isList(input) ? input : listOf(input.messages)).some(isShownMessage);
  return isShown ? readShownThread(input) : { input: withPlainRoles(input), warnings: [] };
}
