// A resent history is matched by the hash of each path along it, so no message has to be read.

import type { JsonObject } from "../core/json.js";
import type { Format } from "../formats/codec.js";
import { toIdentity } from "../formats/identity.js";
import { sha256 } from "../platform/crypto.js";
import { encode } from "./encoding.js";
import { sendable } from "./incoming.js";
import type { Erasures, Path } from "./records.js";

/** 96 bits, which no two histories share by chance. */
const HASH_CHARS = 16;

export const hashText = (salt: string, text: string): string => sha256(salt + text, "base64url").slice(0, HASH_CHARS);

export interface Hashable {
  readonly message: JsonObject;
  readonly format?: Format;
}

/** Two messages say the same if this text is the same. */
export const identityText = ({ message, format }: Hashable): string => encode(toIdentity(sendable(message, format)));

export const isSystemMessage = ({ role }: JsonObject): boolean => role === "system" || role === "developer";

export type PathEnd = Pick<Path, "count" | "promptLength" | "hash">;

export interface Hashing {
  readonly salt: string;
  readonly erasures?: Erasures;
}

/**
 * Extends a path by one message. The text of an opening system message is not hashed, because it may change on every
 * turn.
 */
export function extendHash({ salt, erasures }: Hashing, before: PathEnd, next: Hashable): PathEnd {
  const isPrompt = before.promptLength === before.count && isSystemMessage(next.message);
  const hash = hashText(salt, before.hash + (isPrompt ? "system" : identityText(next)));
  return {
    count: before.count + 1,
    promptLength: before.promptLength + Number(isPrompt),
    hash: erasures?.paths[hash] ?? hash,
  };
}

/** The path after each of `messages`, which follow `start`. */
export function hashPaths(hashing: Hashing, start: PathEnd, messages: readonly Hashable[]): PathEnd[] {
  let path = start;
  return messages.map((message) => (path = extendHash(hashing, path, message)));
}

/** The record that holds the seq of the newest message whose path has `hash`. */
export const pathName = (hash: string): string => `path/${hash}`;
