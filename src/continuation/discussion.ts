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

export interface DiscussionOptions {
  /** The name of the tool that starts it. */
  readonly tool: string;
  /** That tool's arguments. Default `{}`. */
  readonly request?: object;
  /** Each message is a turn, so a question and its answer are two. Default 5. */
  readonly maxTurns?: number;
  /** It is deleted this long after its last turn. Default 3,600. */
  readonly ttlSeconds?: number;
  /** What `renderHistory` calls the two speakers. Default: "User" and "Assistant". */
  readonly names?: { readonly user?: string; readonly assistant?: string };
}

export interface Discussion {
  readonly id: string;
  readonly tool: string;
  readonly request: JsonObject;
  readonly names: { readonly user: string; readonly assistant: string };
  readonly turns: readonly StoredTurn[];
  readonly maxTurns: number;
  readonly remaining: number;
  readonly createdAt: Date;
  readonly updatedAt: Date;
}

/** Keeps discussions apart from other threads in a listing, and lets them be deleted together. */

/** These belong to one request, and the next may set them anew. */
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

/** Gives the id by which any process that shares the store can carry the discussion on. */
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
export interface StoredDiscussion {
  readonly thread: Thread<unknown>;
  readonly branch: Branch;
  readonly settings: z.infer<typeof SETTINGS>;
  readonly maxTurns: number;
}

/** An id comes from a model, so it may be anything, and no other kind of thread is given out for it. */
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

/** `undefined` for a malformed, unknown or expired id. An outage throws `store_unavailable`. */
export async function getDiscussion(memory: Memory, id: string): Promise<Discussion | undefined> {
  try {
    return await readDiscussion(memory, id);
  } catch (error) {
    if (hasCode(error, "not_found")) return undefined;
    throw error;
  }
}
