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
  /** Default: `DEFAULT_SYSTEM_PROMPT`, or that of the call which is resumed. */
  readonly systemPrompt?: string;
  /** The length of `history`. It has no bearing on `context`. Default 20. */
  readonly maxHistoryMessages?: number;
  /** The most input tokens in a request from `context`. Default 6,144, or that of the call which is resumed. */
  readonly budget?: number;
  /** Stores the call in the background. Default: it is not stored. */
  readonly memory?: Memory;
  /** Resumes the call that `memory` has under this id, if there is one, and takes it over. Default: a new UUID. */
  readonly id?: string;
  /** The project of a new call. One of another project is `not_found`. Default: `"default"`, and any call is resumed. */
  readonly project?: string;
  /** The stored call is deleted this long after its last message. Default: the memory's, or that of the call which is resumed. */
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

/** It passes no settings, because the id may turn out to be another kind of thread's, which must not change. */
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
 * Starts a call, or resumes a stored one and takes it over from any earlier holder. It needs no options.
 *
 * @example
 * const call = await startCall({ memory, id: callSid, systemPrompt: "You book flights.", ttlSeconds: 86_400 });
 * @throws {ThreadfoldError} `invalid_config`, `store_unavailable`, `not_found` if the id is another project's, or
 * `invalid_input` if it is another kind of thread's.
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
