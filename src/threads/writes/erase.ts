import * as z from "zod";
import { ignoreNotFound, ThreadfoldError } from "../../core/errors.js";
import { parseHandle } from "../../core/handles.js";
import { isObject } from "../../core/json.js";
import { MAX_FIELD_CHARS } from "../../core/limits.js";
import { checkOptions, must, options } from "../../core/options.js";
import { plural, quoted } from "../../core/text.js";
import { type Branch, currentBranch } from "../../log/branch.js";
import { listDescendants } from "../../log/children.js";
import type { Erasable } from "../../log/erase-messages.js";
import { Erasure } from "../../log/erasure.js";
import { findHandle } from "../../log/find-handle.js";
import { Log } from "../../log/log.js";
import { findOtherPrompts } from "../../log/other-prompts.js";
import { isSystemMessage } from "../../log/path-hash.js";
import type { Head, Identity } from "../../log/records.js";
import { purgeStore } from "../../stores/purge.js";
import type { LogErasure } from "../../workspace/erase-from-log.js";
import type { DailyLogOutcome } from "../daily-logs.js";
import type { Services } from "../services.js";

/** What to erase: a handle (`#42`, `#42.2` or `#3-57`), or every stored occurrence of a text. */
export type EraseTarget = string | { readonly text: string };

export interface Erased {
  /**
   * How many messages were changed, on all branches. It is 0 if nothing was found, or it had all been erased already.
   */
  readonly messageCount: number;
  /** How many summaries were removed. */
  readonly summaryCount: number;
  /**
   * What happened to the daily log. It is `"unreachable"` if the workspace is on another machine or has no `overwrite`
   * method, and then you must erase the text there yourself.
   */
  readonly dailyLog: DailyLogOutcome;
}

const A_TEXT = must("a string that is not blank, of at most a million characters");
const BY_TEXT = options({ text: z.string(A_TEXT).max(MAX_FIELD_CHARS, A_TEXT).regex(/\S/, A_TEXT) });

function checkTarget(target: unknown): void {
  if (typeof target === "string") return;
  if (!isObject(target))
    throw new ThreadfoldError(
      "invalid_input",
      'Say what to erase: a handle such as "#42", or { text }. Nothing was erased.',
    );
  checkOptions(target, BY_TEXT, { showsValues: false, code: "invalid_input" });
}

async function findMessages(current: Branch, handle: string): Promise<Erasable> {
  // What was meant as a text must not be repeated in an error, which may be logged.
  if (!parseHandle(handle))
    throw new ThreadfoldError(
      "invalid_input",
      'That is not a handle such as "#42", "#42.2" or "#3-57". To erase a text, pass { text }, or --text to the command. Nothing was erased.',
    );
  const { branch, range, partIndex } = await findHandle(current, handle);
  const messages = await branch.readWithoutPieces(await branch.seqs(range));
  const spared = messages.some(({ message }) => isSystemMessage(message))
    ? await findOtherPrompts(current, branch)
    : undefined;
  return { messages, partIndex, spared };
}

function checkNotDamaged(id: string, [first, ...others]: readonly string[]): void {
  if (first === undefined) return;
  const more = others.length > 0 ? `, like ${plural(others.length, "other")}` : "";
  throw new ThreadfoldError(
    "store_damaged",
    `The record ${quoted(first)} of the thread ${quoted(id)} is damaged${more}, and may still hold what you asked to erase. Everything else was erased. Restore the record from a backup and erase again, or delete the thread.`,
  );
}

async function erase(
  { store, tasks, dailyLogs, derived }: Services,
  thread: Identity,
  asked: EraseTarget,
): Promise<Erased & { head: Head }> {
  // This opens its own `Log`, because the erasure starts a new epoch, which invalidates the session's.
  const log = new Log(store, thread);
  const current = await currentBranch(log);
  const target = typeof asked === "string" ? await findMessages(current, asked) : asked;
  let erasure = new Erasure(log, current.head, target);
  await erasure.catchUp(current.head);

  const isFound = await log.commit(async (draft) => {
    if (draft.head.epoch !== erasure.epoch) erasure = new Erasure(new Log(store, thread), draft.head, target);
    await erasure.catchUp(draft.head);
    return erasure.addTo(draft);
  });
  if (isFound) tasks.abort((id) => id === thread.id, "some of the thread was erased");

  // The rest is done even if nothing was found, because an earlier run may have been killed before it.
  const inLog: LogErasure = { text: target.text, isErased: (...entry) => erasure.takesLogEntry(...entry) };
  let dailyLog: Erased["dailyLog"] = "none";
  const after = new Log(store, thread);
  const head = await after.head();
  try {
    for (const one of derived) await one.erase(after, head);
    dailyLog = await dailyLogs.erase(thread.id, inLog);
  } finally {
    await purgeStore(store);
  }
  checkNotDamaged(thread.id, erasure.damaged);
  return { messageCount: erasure.messageCount, summaryCount: erasure.summaryCount, dailyLog, head };
}

function eraseInTurn(services: Services, thread: Identity, asked: EraseTarget): Promise<Erased & { head: Head }> {
  const { sessions } = services;
  return sessions
    .run(thread, () => erase(services, thread, asked))
    .finally(() => sessions.forget((id) => id === thread.id))
    .then((erased) => {
      // The erasure dropped the index. Rebuild it now, so that the next turn does not have to wait for all of it.
      sessions.follow({ head: erased.head, after: 0, chars: 0 });
      return erased;
    });
}

/** A text goes from the thread's children too, because a search of the thread would find it there. */
export function eraseFromThread(services: Services, thread: Identity, given: EraseTarget): Promise<Erased> {
  checkTarget(given);
  const asked = typeof given === "string" ? given : { text: given.text };
  const own = eraseInTurn(services, thread, asked);
  return services.sessions.aside(async () => {
    const { head, ...total } = await own;
    for (const child of typeof asked === "string" ? [] : await listDescendants(services.store, head)) {
      const erased = await eraseInTurn(services, child, asked).catch(ignoreNotFound);
      total.messageCount += erased?.messageCount ?? 0;
      total.summaryCount += erased?.summaryCount ?? 0;
      if (erased && total.dailyLog !== "unreachable" && erased.dailyLog !== "none") total.dailyLog = erased.dailyLog;
    }
    return total;
  });
}
