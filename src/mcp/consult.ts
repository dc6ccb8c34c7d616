import { addTurn, discussionFull } from "../continuation/add-turn.js";
import { type Discussion, readDiscussion, startDiscussion } from "../continuation/discussion.js";
import type { Turn } from "../continuation/turn.js";
import { messageOf } from "../core/errors.js";
import { redact } from "../core/redact.js";
import { abbreviate } from "../core/text.js";
import type { Summarizer } from "../summaries/summarizer.js";
import type { Memory } from "../threads/index.js";
import { type ReadFile, type Root, readUnder } from "./files.js";
import { buildPrompt, SYSTEM, splitFollowUp } from "./prompt.js";

/** The settings of the consult tool. They never change, and hold no state of any discussion. */
export interface ConsultSettings {
  readonly memory: Memory;
  readonly root: Root | undefined;
  readonly model: string;
  /** Calls the model. A summarizer serves, because all that it does is send a system prompt and a prompt. */
  readonly ask: Summarizer;
  readonly budget: number;
  readonly maxOutputTokens: number;
  readonly maxTurns: number;
  readonly ttlSeconds: number | undefined;
}

interface Question {
  readonly prompt: string;
  readonly files: readonly string[];
  readonly id: string | undefined;
}

export interface Answer {
  readonly answer: string;
  readonly follow_up?: string;
  readonly continuation_id: string;
  readonly remaining_turns: number;
  readonly warnings?: string[];
}

const TOOL = "consult";

/** Limits the copy of the first prompt that is rewritten with every turn. The first turn has the full text. */
const MAX_REQUEST_CHARS = 10_000;

/** A question and its answer. */
export const TURNS_PER_QUESTION = 2;

const redactTurn = <T extends Turn>(turn: T): T => ({
  ...turn,
  content: redact(turn.content),
  followUp: turn.followUp && redact(turn.followUp),
});

/** Another tool may have added turns that hold secrets. */
async function readRedacted(memory: Memory, id: string): Promise<Discussion> {
  const discussion = await readDiscussion(memory, id);
  return { ...discussion, turns: discussion.turns.map(redactTurn) };
}

/**
 * Reads each file once. An unreadable file is an error if this question names it, and a warning if an earlier turn did.
 */
async function readFiles(root: Root | undefined, names: readonly string[], discussion: Discussion | undefined) {
  const files = new Map<string, ReadFile>();
  for (const name of new Set(names)) {
    const file = await readUnder(root, name);
    files.set(file.path, file);
  }
  const earlier = new Map<string, ReadFile>();
  const warnings: string[] = [];
  for (const name of new Set(discussion?.turns.toReversed().flatMap((turn) => turn.files ?? []))) {
    try {
      const file = files.get(name) ?? (await readUnder(root, name));
      if (!files.has(file.path)) earlier.set(file.path, file);
    } catch (error) {
      warnings.push(`A file of an earlier turn was left out. ${messageOf(error)}`);
    }
  }
  return { files: [...files.values()], earlierFiles: [...earlier.values()], warnings };
}

async function askModel({ ask, maxOutputTokens }: ConsultSettings, prompt: string, signal: AbortSignal) {
  const { text, finishReason } = await ask({ system: SYSTEM, prompt, maxOutputTokens, signal }).catch((cause) => {
    throw new Error(`The model could not be asked: ${messageOf(cause)}. No turn was used, so you may try again.`, {
      cause,
    });
  });
  const isCutOff = finishReason === "length";
  if (text.trim() !== "") return { ...splitFollowUp(text), isCutOff };
  const why = isCutOff
    ? "before it reached the server's --max-output-tokens"
    : `(its finish_reason was ${finishReason ?? "missing"})`;
  throw new Error(`The model gave no answer ${why}. No turn was used. Try a narrower question.`);
}

/** Asks the model, and stores the question and the answer together. If anything fails before that, nothing is stored. */
export async function consult(
  consultSettings: ConsultSettings,
  question: Question,
  signal: AbortSignal,
): Promise<Answer> {
  const { memory, root, model, budget, maxTurns, ttlSeconds } = consultSettings;
  const discussion = question.id === undefined ? undefined : await readRedacted(memory, question.id);
  if (discussion && discussion.remaining < TURNS_PER_QUESTION)
    throw discussionFull(discussion.id, discussion.maxTurns, TURNS_PER_QUESTION);
  const { warnings, ...read } = await readFiles(root, question.files, discussion);
  const isLast = (discussion?.remaining ?? maxTurns) < 2 * TURNS_PER_QUESTION;
  const asked = redact(question.prompt);
  const { prompt, omitted } = await buildPrompt({ question: asked, isLast, discussion, ...read }, budget, model);
  const { answer, followUp, isCutOff } = await askModel(consultSettings, prompt, signal);
  const redacted = read.files.flatMap(({ path, isRedacted }) => (isRedacted ? path : []));
  if (asked !== question.prompt) redacted.unshift("the prompt");
  if (redacted.length > 0) warnings.push(`What looked like secrets was redacted in: ${redacted.join(", ")}.`);
  if (omitted.length > 0) warnings.push(`There was no room for these files of earlier turns: ${omitted.join(", ")}.`);
  if (isCutOff) warnings.push("The answer was cut off at the limit on its length.");

  const files = read.files.map(({ path }) => path);
  try {
    const request = { prompt: abbreviate(asked, MAX_REQUEST_CHARS), files };
    const id = discussion?.id ?? (await startDiscussion(memory, { tool: TOOL, request, maxTurns, ttlSeconds }));
    const { remaining } = await addTurn(memory, id, [
      { role: "user", content: asked, tool: TOOL, files },
      redactTurn({ role: "assistant", content: answer, tool: TOOL, followUp }),
    ]);
    return {
      answer,
      follow_up: followUp,
      continuation_id: id,
      remaining_turns: remaining,
      ...(warnings.length > 0 && { warnings }),
    };
  } catch (cause) {
    // The answer has been paid for, so the error includes it.
    const said = [answer, followUp].filter(Boolean).join("\n\n");
    throw new Error(`The model answered, but that could not be stored. ${messageOf(cause)}\n\nIts answer:\n${said}`, {
      cause,
    });
  }
}
