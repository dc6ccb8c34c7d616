// Pinned facts are the end of the system message. Nothing cuts that, and every server accepts it, while some refuse a
// second one.
import { ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import {
  addMessages,
  type Branch,
  type Draft,
  type Incoming,
  type Log,
  type MessageRecord,
  recogniseErasedPrompt,
  replacePrompts,
} from "../log/index.js";
import type { Change } from "./edits.js";

export interface Prompt {
  readonly text: string;
  /** Each is one line. */
  readonly pins: readonly string[];
}

const [PINS_START, PIN_SEPARATOR, PINS_END] = ["\n\n<pinned_facts>\n- ", "\n- ", "\n</pinned_facts>"];

export const formatPrompt = ({ text, pins }: Prompt): string =>
  pins.length === 0 ? text : text + PINS_START + pins.join(PIN_SEPARATOR) + PINS_END;

function parsePrompt(content: string): Prompt {
  const at = content.endsWith(PINS_END) ? content.lastIndexOf(PINS_START) : -1;
  if (at < 0) return { text: content, pins: [] };
  return {
    text: content.slice(0, at),
    pins: content.slice(at + PINS_START.length, -PINS_END.length).split(PIN_SEPARATOR),
  };
}

export function changePins({ text, pins }: Prompt, change: Exclude<Change, { kind: "edit" }>): Prompt {
  switch (change.kind) {
    case "pin":
      return { text, pins: [...new Set([...pins, change.fact])] };
    case "unpin":
      return { text, pins: pins.filter((fact) => fact !== change.fact) };
    case "reset":
      return { text, pins: [] };
  }
}

export const notACall = (id: string): ThreadfoldError =>
  new ThreadfoldError(
    "invalid_input",
    `The thread ${quoted(id)} is not a call: it must open with a system prompt, and hold text in Chat Completions' format. Use another id.`,
  );

/**
 * @throws {ThreadfoldError} `invalid_input` unless `first`, the first message of the thread `id`, is a call's prompt.
 */
export function toPrompt(id: string, first: MessageRecord | undefined): Prompt {
  const content = first?.format === "openai-chat" && first.message.role === "system" && first.message.content;
  if (typeof content !== "string") throw notACall(id);
  return parsePrompt(content);
}

export const readPrompt = async (branch: Branch): Promise<Prompt> =>
  toPrompt(branch.head.id, (await branch.records(1))[0]);

const toIncoming = (content: string): Incoming => ({
  message: { role: "system", content },
  format: "openai-chat",
  path: "systemPrompt",
});

/** A program passes the same prompt at every reconnect, which must not bring back what was erased from it. */
async function withoutErased(log: Log, draft: Draft, content: string): Promise<string> {
  return String((await recogniseErasedPrompt(log, draft.head, toIncoming(content))).message.content);
}

/** Gives the draft's branch this prompt. One that replaces another keeps its seq, so no handle changes. */
export async function writePrompt(log: Log, draft: Draft, { text, pins }: Prompt): Promise<void> {
  const content = formatPrompt({ text: await withoutErased(log, draft, text), pins });
  const prompt = [toIncoming(await withoutErased(log, draft, content))];
  if (draft.tip === 0) return addMessages(draft, prompt, await log.erasures(draft.head));
  if ((await replacePrompts(log, draft, prompt)).length === 0) return;
  // The provider counted a request with the old prompt.
  draft.setPlace({ usage: undefined });
  draft.touch();
  draft.renewExpiry();
}
