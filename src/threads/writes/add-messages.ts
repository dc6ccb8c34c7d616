import { ThreadfoldError } from "../../core/errors.js";
import { formatCount, plural, quoted } from "../../core/text.js";
import { codecFor } from "../../formats/codecs.js";
import type { Draft } from "../log/draft.js";
import { formatOfPlain } from "../log/reading.js";
import { type Head, versionOf } from "../log/records.js";
import { chainOf, type Incoming } from "./batch.js";

export function checkVersion(head: Head, ifVersion: number | undefined): void {
  if (ifVersion === undefined || ifVersion === versionOf(head)) return;
  throw new ThreadfoldError(
    "conflict",
    `The thread ${quoted(head.id)} is at version ${versionOf(head)}, not ${ifVersion}, so nothing was changed. Read what is new, and try again.`,
  );
}

function checkMaxMessages({ id, settings: { maxMessages }, branch }: Head, added: number): void {
  if (maxMessages === undefined || branch.count + added <= maxMessages) return;
  throw new ThreadfoldError(
    "thread_full",
    `The thread ${quoted(id)} holds ${formatCount(branch.count)} of its ${plural(maxMessages, "message")}, so it cannot take ${formatCount(added)} more. Start a new thread, or raise maxMessages.`,
  );
}

/** Adds `messages` to the end of the live ones. It throws if any is invalid, and then the draft is never stored. */
export function addMessages(draft: Draft, messages: readonly Incoming[]): void {
  if (messages.length === 0) return;
  checkMaxMessages(draft.head, messages.length);
  const { settings, branch } = draft.head;
  // The first message that shows a format settles the thread's.
  const threadFormat = settings.format ?? messages.find(({ format }) => format)?.format;
  const now = Date.now();
  let { chain } = branch;
  for (const { message, path, at = now, pinned, metadata, ...incoming } of messages) {
    const format = incoming.format ?? (threadFormat && formatOfPlain(message, threadFormat));
    codecFor(format).read(message, path);
    chain = chainOf(chain, message, format);
    draft.add("message", { seq: versionOf(draft.head) + 1, at, format, chain, pinned, metadata, message });
  }
  draft.set({
    settings: { ...settings, format: threadFormat },
    branch: { ...branch, count: branch.count + messages.length, chain },
  });
  draft.touch();
  draft.renewExpiry();
}
