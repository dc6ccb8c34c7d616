// A discussion is a thread. Its settings are in the thread's metadata, and each turn is one message with its own.

import * as z from "zod";
import { hasCode, ThreadfoldError } from "../core/errors.js";
import { isObject, type JsonObject, without } from "../core/json.js";
import { checkOptions, object, options, positive } from "../core/options.js";
import { quoted } from "../core/text.js";
import { ttlSeconds } from "../core/time.js";
import { type Branch, copyField, DISCUSSIONS_PROJECT } from "../log/index.js";
import type { Memory, Thread } from "../threads/index.js";
import { accessThread, expectMemory } from "../threads/internal.js";
import { label, readTurns, type StoredTurn } from "./turn.js";

/** What `renderHistory` calls the two speakers. */
export interface SpeakerNames {
  /** The name of the model that asks. Defaults to `"User"`. */
  readonly user: string;
  /** The name of the model that is consulted. Defaults to `"Assistant"`. */
  readonly assistant: string;
}

export interface DiscussionOptions {
  /** The name of the tool that starts the discussion. */
  readonly tool: string;
  /**
   * That tool's arguments. They are stored without `temperature`, `thinking_mode`, `model` and `continuation_id`.
   * Defaults to `{}`.
   */
  readonly request?: object;
  /** The most turns in the discussion. Each message is a turn, so a question and its answer are two. Defaults to 5. */
  readonly maxTurns?: number;
  /** The discussion is deleted this long after its last turn. Defaults to 3,600. */
  readonly ttlSeconds?: number;
  /** What `renderHistory` calls the two speakers. Defaults to `"User"` and `"Assistant"`. */
  readonly names?: Partial<SpeakerNames>;
}

/** A stored conversation between two models. */
export interface Discussion {
  /** The discussion's id. */
  readonly id: string;
  /** The tool that started it. */
  readonly tool: string;
  /** That tool's arguments. */
  readonly request: JsonObject;
  /** What `renderHistory` calls the two speakers. */
  readonly names: SpeakerNames;
  /** Its turns, oldest first. */
  readonly turns: readonly StoredTurn[];
  /** The most turns that it can have. */
  readonly maxTurns: number;
  /** How many more turns it can take. */
  readonly remaining: number;
  /** When it was started. */
  readonly createdAt: Date;
  /** When it last changed. */
  readonly updatedAt: Date;
}

/** These arguments apply to a single request, so they are not stored with the discussion. */
const PER_REQUEST = ["temperature", "thinking_mode", "model", "continuation_id"];

const OPTIONS = options({
  tool: label,
  request: object,
  maxTurns: positive,
  ttlSeconds,
  names: options({ user: label.optional(), assistant: label.optional() }).optional(),
});

const UUID = z.uuid();

const SETTINGS = z.object({
  tool: z.string(),
  request: z.custom<JsonObject>(isObject),
  names: z.object({ user: z.string(), assistant: z.string() }),
});

/**
 * Starts a discussion between two models, and returns its id. Any process that shares the store can continue the
 * discussion with that id.
 *
 * @throws {ThreadfoldError} `invalid_config` for a wrong option, or `store_unavailable` during an outage.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { getDiscussion, startDiscussion } from "threadfold/continuation";
 *
 * const memory = await openMemory();
 * const id = await startDiscussion(memory, { tool: "review", maxTurns: 10 });
 * console.log((await getDiscussion(memory, id))?.remaining);
 * ```
 * ```text
 * 10
 * ```
 */
export async function startDiscussion(memory: Memory, given: DiscussionOptions): Promise<string> {
  checkOptions(given, OPTIONS);
  const {
    tool,
    request,
    maxTurns: maxMessages = 5,
    ttlSeconds = 3600,
    names: { user = "User", assistant = "Assistant" } = {},
  } = given;
  const discussion = {
    tool,
    request: copyField(without({ ...request }, ...PER_REQUEST), "request"),
    names: { user, assistant },
  };
  const settings = {
    project: DISCUSSIONS_PROJECT,
    format: "openai-chat",
    maxMessages,
    ttlSeconds,
    metadata: { discussion },
  } as const;
  return (await expectMemory(memory).createThread(settings)).id;
}

/** A discussion's thread as it stood when it was looked up. */
interface StoredDiscussion {
  readonly thread: Thread<unknown>;
  readonly branch: Branch;
  readonly settings: z.infer<typeof SETTINGS>;
  readonly maxTurns: number;
}

/** The id comes from a model, so it may be anything. A thread that is not a discussion is treated as missing. */
export async function findDiscussion(memory: Memory, id: unknown): Promise<StoredDiscussion> {
  const stored = expectMemory(memory);
  const uuid = UUID.safeParse(typeof id === "string" && id.length < 100 && id.trim().toLowerCase()).data;
  const thread = uuid === undefined ? undefined : await stored.getThread(uuid);
  if (!thread) throw noDiscussion(id);
  const branch = await accessThread(thread).read((current) => current);
  const { head } = branch;
  const { metadata, maxMessages: maxTurns } = head.settings;
  const settings = SETTINGS.safeParse(metadata?.discussion).data;
  if (head.project !== DISCUSSIONS_PROJECT || !settings || maxTurns === undefined) throw noDiscussion(id);
  return { thread, branch, settings, maxTurns };
}

/** Errors about a discussion are read by the model that holds its id. */
export const START_AGAIN = "Start a new one: leave out the id, and say again whatever still matters.";

export const noDiscussion = (id: unknown): ThreadfoldError =>
  new ThreadfoldError(
    "not_found",
    `There is no discussion ${typeof id === "string" ? quoted(id) : "of that id"}. It may have expired. ${START_AGAIN}`,
  );

export async function readDiscussion(memory: Memory, id: string): Promise<Discussion> {
  const { branch, settings, maxTurns } = await findDiscussion(memory, id);
  const { head } = branch;
  const turns = await readTurns(branch);
  const [createdAt, updatedAt] = [new Date(head.createdAt), new Date(head.updatedAt)];
  return {
    id: head.id,
    ...settings,
    turns,
    maxTurns,
    remaining: Math.max(0, maxTurns - turns.length),
    createdAt,
    updatedAt,
  };
}

/**
 * Returns a discussion with all of its turns, or `undefined` if the id is malformed, unknown or expired.
 *
 * @throws {ThreadfoldError} `store_unavailable` during an outage.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { addTurn, getDiscussion, startDiscussion } from "threadfold/continuation";
 *
 * const memory = await openMemory();
 * const id = await startDiscussion(memory, { tool: "review" });
 * await addTurn(memory, id, { role: "user", content: "Is this lock safe?" });
 * console.log((await getDiscussion(memory, id))?.turns[0]?.content);
 * console.log(await getDiscussion(memory, "no-such-id"));
 * ```
 * ```text
 * Is this lock safe?
 * undefined
 * ```
 */
export async function getDiscussion(memory: Memory, id: string): Promise<Discussion | undefined> {
  try {
    return await readDiscussion(memory, id);
  } catch (error) {
    if (hasCode(error, "not_found")) return undefined;
    throw error;
  }
}
