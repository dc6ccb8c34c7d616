import { randomUUID } from "node:crypto";
import * as z from "zod";
import { ThreadfoldError } from "../core/errors.js";
import { anything, checkOptions, must, name, options, positive } from "../core/options.js";
import { quoted } from "../core/text.js";
import { tokens } from "../fit/options.js";
import { newestSeq } from "../log/index.js";
import type { Memory, Thread } from "../threads/index.js";
import { accessThread, createInProcess, expectMemory } from "../threads/internal.js";
import { loadTokenizer } from "../tokens/tokenizer.js";
import { type Beginning, type Call, type CallRequest, PhoneCall } from "./call.js";
import { isCallMessage } from "./messages.js";
import { Outbox } from "./outbox.js";

export const DEFAULT_SYSTEM_PROMPT = [
  "You are a warm, helpful assistant on a phone call, and all that you write is spoken aloud.",
  "Talk as a friendly person would, in plain and natural words.",
  "Answer in one to three sentences, unless the caller asks for more.",
  "Use no lists, markup or emoji, and ask one question at a time.",
  "If you did not catch something, ask the caller to say it again. Read important names and numbers back to them.",
].join(" ");

/** Of a window of 8,192 tokens. The rest is for the reply, and for a tokenizer that counts a sixth more than ours. */
const DEFAULT_BUDGET = 6144;

export interface CallOptions {
  /** Default: `DEFAULT_SYSTEM_PROMPT`. A call that is resumed keeps its own. */
  readonly systemPrompt?: string;
  /** The length of `history`. It has no bearing on `context`. Default 20. */
  readonly maxHistoryMessages?: number;
  /** The most input tokens in a request from `context`. Default 6,144, or that of the call which is resumed. */
  readonly budget?: number;
  /** Stores the call in the background. Default: it is not stored. */
  readonly memory?: Memory;
  /** Resumes the call that `memory` has under this id, if there is one. Default: a new UUID. */
  readonly id?: string;
}

const OPTIONS = options({
  systemPrompt: z.string(must("a string")).optional(),
  maxHistoryMessages: positive,
  budget: tokens.optional(),
  memory: anything,
  id: name,
});

/** One that the caller made beforehand may be in any project. */
const openStored = async (memory: Memory, id: string): Promise<Thread> =>
  (await memory.getThread(id)) ?? memory.openThread(id, { budget: DEFAULT_BUDGET, format: "openai-chat" });

/** Gives a thread the budget that was asked for, and a prompt if it is empty. */
async function setUp(thread: Thread<unknown>, { systemPrompt, budget: given }: CallOptions): Promise<void> {
  const { head, count } = await accessThread(thread).read((branch) => branch);
  const content = systemPrompt?.trim() ? systemPrompt : DEFAULT_SYSTEM_PROMPT;
  // Reading it throws if it is not a call, before anything in it is changed.
  if (count > 0) await readCall(thread, 1);
  else await thread.append({ role: "system", content }, { format: "openai-chat", ifVersion: head.version });
  const { budget: own, window } = head.settings;
  const budget = given ?? own ?? (window === undefined ? DEFAULT_BUDGET : undefined);
  if (budget !== own) await thread.update({ budget });
}

async function readCall(thread: Thread<unknown>, limit?: number): Promise<Pick<Beginning, "prompt" | "said">> {
  const logged = await thread.messages({ limit });
  const all = logged.flatMap(({ seq, format, message }) =>
    format === "openai-chat" && isCallMessage(message) ? [{ seq, message }] : [],
  );
  const [first, ...said] = all;
  if (first?.message.role === "system" && all.length === logged.length)
    return { prompt: { seq: first.seq, text: first.message.content }, said };
  throw new ThreadfoldError(
    "invalid_input",
    `The thread ${quoted(thread.id)} is not a call: it must open with a system prompt, and hold text in Chat Completions' format. Use another id.`,
  );
}

/**
 * Starts a call, or resumes a stored one. It needs no options.
 *
 * @throws {ThreadfoldError} `invalid_config`, `store_unavailable`, or `invalid_input` if the id is another kind of thread's.
 */
export function startCall<B = CallRequest>(given?: CallOptions): Promise<Call<B>>;
export async function startCall(given: CallOptions = {}): Promise<unknown> {
  checkOptions(given, OPTIONS);
  const { maxHistoryMessages = 20, memory, id = randomUUID() } = given;
  const stored = memory === undefined ? undefined : await openStored(expectMemory(memory), id);
  const first = stored ?? (await createInProcess(id));
  await setUp(first, given);
  const thread = stored ? await accessThread(stored).read((branch) => createInProcess(id, branch)) : first;
  const { head } = await accessThread(thread).read((branch) => branch);
  // The tokenizer takes a fifth of a second to load, which the first turn must not wait for.
  await loadTokenizer();
  const outbox = stored && new Outbox(stored);
  return new PhoneCall({
    thread,
    outbox,
    version: head.version,
    lastSeq: newestSeq(head),
    maxHistoryMessages,
    ...(await readCall(thread)),
  });
}
