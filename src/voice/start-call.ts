import * as z from "zod";
import { withoutUndefined } from "../core/json.js";
import { anything, checkOptions, must, name, options, positive } from "../core/options.js";
import { ttlSeconds } from "../core/time.js";
import { tokens } from "../fit/options.js";
import { Branch, changeSettings, type Draft, type Log, newestSeq, shareSettings } from "../log/index.js";
import { randomUUID } from "../platform/crypto.js";
import type { Memory, Thread } from "../threads/index.js";
import { accessThread, createInProcess, expectMemory } from "../threads/internal.js";
import { loadTokenizer } from "../tokens/tokenizer.js";
import type { Call, CallRequest } from "./call.js";
import { CallEditor } from "./call-editor.js";
import { hasBeenHeld, writeHolding } from "./holder.js";
import { copyBranch } from "./local-copy.js";
import { expectText, isCallMessage } from "./messages.js";
import { Outbox } from "./outbox.js";
import { PhoneCall } from "./phone-call.js";
import { notACall, readPrompt, writePrompt } from "./prompt.js";

/** The system prompt of a call that sets none: a warm assistant that answers in one to three spoken sentences. */
export const DEFAULT_SYSTEM_PROMPT = [
  "You are a warm, helpful assistant on a phone call, and all that you write is spoken aloud.",
  "Talk as a friendly person would, in plain and natural words.",
  "Answer in one to three sentences, unless the caller asks for more.",
  "Use no lists, markup or emoji, and ask one question at a time.",
  "If you did not catch something, ask the caller to say it again. Read important names and numbers back to them.",
].join(" ");

/**
 * Sized for a window of 8,192 tokens. The rest is for the reply, and for a tokenizer that counts a sixth more than
 * ours.
 */
const DEFAULT_BUDGET = 6144;

export interface CallOptions {
  /** The system prompt. Defaults to `DEFAULT_SYSTEM_PROMPT`. A resumed call keeps its own by default. */
  readonly systemPrompt?: string;
  /** The most messages in `history` and `getMessages()`. It does not affect `context`. Defaults to 20. */
  readonly maxHistoryMessages?: number;
  /** The most input tokens in a request from `context`. Defaults to 6,144. A resumed call keeps its own by default. */
  readonly budget?: number;
  /** Stores the call in this memory, in the background. By default the call is not stored. */
  readonly memory?: Memory;
  /**
   * The call's id. If `memory` has a call with this id, that call is resumed and taken over. Defaults to a new UUID.
   */
  readonly id?: string;
  /**
   * The call's project. An id from another project then throws `not_found`. By default a new call goes in `"default"`,
   * and a call in any project can be resumed.
   */
  readonly project?: string;
  /**
   * The stored call is deleted this long after its last message. Defaults to the memory's `ttlSeconds`. A resumed call
   * keeps its own by default.
   */
  readonly ttlSeconds?: number;
}

const OPTIONS = options({
  systemPrompt: z.string(must("a string")).optional(),
  maxHistoryMessages: positive,
  budget: tokens.optional(),
  memory: anything,
  id: name,
  project: name,
  ttlSeconds,
});

/** Opens the thread without changing its settings, because it may turn out not to be a call. */
async function openStored(memory: Memory, id: string, project: string | undefined): Promise<Thread> {
  const found = project === undefined ? await memory.getThread(id) : undefined;
  return found ?? memory.openThread(id, { project });
}

/** A thread that has been a call stays one, whatever has been appended to it from outside. */
async function checkIsCall(branch: Branch): Promise<void> {
  if (await hasBeenHeld(branch.log)) return;
  const records = await branch.records();
  if (!records.every(({ format, message }) => format === "openai-chat" && isCallMessage(message)))
    throw notACall(branch.head.id);
}

/** Gives a thread the options that were asked for, and a default only for what it lacks. */
async function setUp(log: Log, draft: Draft, given: CallOptions): Promise<void> {
  const branch = new Branch(log, draft.head);
  await checkIsCall(branch);
  const { text, pins } = branch.count > 0 ? await readPrompt(branch) : { text: DEFAULT_SYSTEM_PROMPT, pins: [] };
  await writePrompt(log, draft, { text: given.systemPrompt?.trim() ? given.systemPrompt : text, pins });
  const { budget: own, window } = draft.head.settings;
  const budget = given.budget ?? ((own ?? window) === undefined ? DEFAULT_BUDGET : undefined);
  const changes = withoutUndefined({ budget: budget === own ? undefined : budget, ttlSeconds: given.ttlSeconds });
  await changeSettings(log, draft, changes);
  shareSettings(draft, changes);
}

/** Sets the thread up and becomes its holder in one write, and copies it as that write left it. */
function takeOver(thread: Thread<unknown>, given: CallOptions) {
  const holder = randomUUID();
  return accessThread(thread).hold(async (log) => {
    const branch = await log.commit(async (draft) => {
      await setUp(log, draft, given);
      writeHolding(draft, { holder, changes: 0 });
      return new Branch(log, draft.head);
    });
    const ids = new Map((await branch.seqs()).map((seq) => [seq, seq]));
    return { thread, holder, branch, ids, copy: await copyBranch(branch, ids) };
  });
}

/**
 * Starts a phone call, and returns the object that tracks it. With `memory` and the `id` of a stored call, it resumes
 * that call and takes it over, so that an earlier handler can no longer write to it. `B` is the type of its Chat
 * Completions requests.
 *
 * @throws {ThreadfoldError} `invalid_config` for a wrong option, `store_unavailable` during an outage, `not_found` if
 * the id belongs to another project, or `invalid_input` if it belongs to a thread that is not a call.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { startCall } from "threadfold/voice";
 *
 * const memory = await openMemory();
 * const call = await startCall({ memory, id: "CA42", systemPrompt: "You book flights." });
 * call.addUserMessage("This is Ada.");
 * await call.end();
 *
 * const resumed = await startCall({ memory, id: "CA42" });
 * console.log(resumed.history);
 * ```
 * ```text
 * [ { role: 'user', content: 'This is Ada.' } ]
 * ```
 */
export function startCall<B = CallRequest>(given?: CallOptions): Promise<Call<B>>;
export async function startCall(given: CallOptions = {}): Promise<unknown> {
  checkOptions(given, OPTIONS);
  const { maxHistoryMessages = 20, memory, id = randomUUID(), project, systemPrompt = "" } = given;
  expectText(systemPrompt, "systemPrompt");
  const stored = memory === undefined ? undefined : await openStored(expectMemory(memory), id, project);
  const { copy, ...holding } = await takeOver(stored ?? (await createInProcess(id)), given);
  // The tokenizer takes a fifth of a second to load, which the first turn must not wait for.
  await loadTokenizer();
  const editor = new CallEditor(copy, newestSeq(holding.branch.head), stored && new Outbox(holding));
  return new PhoneCall(editor, maxHistoryMessages);
}
