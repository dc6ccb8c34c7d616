import { isCall, isFromUser, isText, type Message, type Part, textOf } from "../../core/message.js";
import { questionsIn } from "../../tools/call-purpose.js";
import type { Output } from "../../tools/outputs.js";
import { safeName } from "../frame.js";
import type { DigestExchange } from "../input.js";
import { userParts } from "../user-text.js";

/** What one speaker said in one message. */
export interface Utterance {
  /** An `"answer"` is the result of a tool that asked the user something. `"harness"` is other text in the user's role. */
  readonly kind: "user" | "assistant" | "answer" | "harness";
  readonly seq: number;
  readonly label: string;
  readonly text: string;
  /** Text inside the user's message that may not be the user's own words. */
  readonly pasted?: string;
  readonly position: number;
  /** For the assistant: it went on to call a tool. For a harness: the text is the output of a command. */
  readonly isWork?: boolean;
  /** Whether the assistant asked the user this through a tool. */
  readonly isAsked?: boolean;
  /** Whether one of the assistant's calls failed. */
  readonly hasFailed?: boolean;
}

/** Adds the speaker's name to the role, if the name is safe to show. */
const withName = (role: string, name: string | undefined): string =>
  name && safeName(name) === name ? `${role} ${name}` : role;

function describeAttachment(part: Part): string[] {
  if (part.type === "media") return [part.filename ? `${part.kind} ${safeName(part.filename)}` : part.kind];
  return part.type === "opaque" || (isText(part) && part.isAttachment) ? ["document"] : [];
}

function userUtterance(message: Message, { position, answers }: DigestExchange): Utterance[] {
  const parts = userParts(message, answers);
  const typed = parts.flatMap((part) => part.typed || []).join("\n");
  const pasted = parts.flatMap((part) => part.pasted || []).join("\n");
  const attached = [...new Set(message.parts.flatMap(describeAttachment))].slice(0, 3).join(", ");
  const label = `${withName("user", message.name)}${attached && ` (attached: ${attached})`}`;
  if (typed + pasted !== "") return [{ kind: "user", seq: message.seq, label, text: typed, pasted, position }];
  const text = textOf(
    parts.flatMap(({ part, rulesKey }) => (rulesKey === undefined && !part.isAttachment ? part : [])),
  );
  if (text === "") return [];
  return [{ kind: "harness", seq: message.seq, label: "harness", text, position, isWork: answers !== undefined }];
}

function questionUtterances({ call, outerCall, result, text, failed }: Output, exchange: DigestExchange): Utterance[] {
  const questions = call ? questionsIn(call) : [];
  if (!call || questions.length === 0) return [];
  const { messages, position } = exchange;
  const seqOf = (part: Part): number => messages.find(({ parts }) => parts.includes(part))?.seq ?? 0;
  const name = safeName(call.name);
  return [
    {
      kind: "assistant",
      seq: seqOf(outerCall ?? call),
      label: "assistant asked",
      text: questions.join("\n"),
      position,
      isWork: true,
      isAsked: true,
    },
    {
      kind: "answer",
      seq: seqOf(result),
      label: `the tool ${name} ${failed ? "failed with" : "reported this answer"}`,
      text,
      position,
    },
  ];
}

export function utterancesIn(exchange: DigestExchange): Utterance[] {
  const { messages, outputs, position } = exchange;
  const isWork = messages.some(({ parts }) => parts.some(isCall));
  const hasFailed = outputs.some(({ failed }) => failed);
  const replies = messages
    .filter(({ role, from }) => role === "assistant" && from === undefined)
    .map(({ seq, name, parts }): Utterance => {
      const label = withName("assistant", name);
      return { kind: "assistant", seq, label, text: textOf(parts), position, isWork, hasFailed };
    });
  return [
    ...replies,
    ...outputs.flatMap((output) => questionUtterances(output, exchange)),
    ...messages.filter(isFromUser).flatMap((message) => userUtterance(message, exchange)),
  ];
}

/**
 * Sets `isWork` on assistant text that leads into work: a call in a separate message, or a command whose output a
 * harness returns.
 */
export function markWorkPreambles(utterances: readonly Utterance[]): Utterance[] {
  const marked = [...utterances];
  for (let at = marked.length - 2; at >= 0; at--) {
    const [said, next] = [marked[at], marked[at + 1]];
    if (said?.kind === "assistant" && next?.isWork) marked[at] = { ...said, isWork: true };
  }
  return marked;
}
