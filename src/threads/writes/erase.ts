import * as z from "zod";
import { ThreadfoldError } from "../../core/errors.js";
import { parseHandle } from "../../core/handles.js";
import { isObject } from "../../core/json.js";
import { MAX_FIELD_CHARS } from "../../core/limits.js";
import { checkOptions, must, options } from "../../core/options.js";
import { type Branch, currentBranch } from "../../log/branch.js";
import type { Erasable } from "../../log/erase-messages.js";
import { Erasure } from "../../log/erasure.js";
import { findHandle } from "../../log/find-handle.js";
import { Log } from "../../log/log.js";
import { purgeStore } from "../../stores/purge.js";
import { eraseFromLog } from "../../workspace/erase-from-log.js";
import type { Services } from "../services.js";
import type { Identity } from "../sessions.js";

/** A handle (`#42`, `#42.2` or `#3-57`), or a text of which every stored occurrence is to go. */
export type EraseTarget = string | { readonly text: string };

export interface Erased {
  /** How many messages it changed, on any branch. It is 0 if nothing was found, or all had been erased before. */
  readonly messageCount: number;
  /** How many summaries it removed. */
  readonly summaryCount: number;
  /** `"unreachable"` where the workspace is an object of your own that cannot overwrite text. Then erase it there yourself. */
  readonly dailyLog: "none" | "erased" | "unreachable";
}

const A_TEXT = must("the text to erase, which is not blank and has at most a million characters");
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
      'That is not a handle such as "#42", "#42.2" or "#3-57". To erase a text, pass { text }. Nothing was erased.',
    );
  const { branch, range, partIndex } = await findHandle(current, handle);
  return { messages: await branch.readWithoutPieces(await branch.seqs(range)), partIndex };
}

/** Each step can be run again, and the daily log goes first, while the messages can still be found by their text. */
export function eraseFromThread(
  { store, sessions, tasks, workspace }: Services,
  thread: Identity,
  given: EraseTarget,
): Promise<Erased> {
  checkTarget(given);
  const asked = typeof given === "string" ? given : { text: given.text };
  return sessions
    .run(thread, async () => {
      // It has a log of its own, because the session's ends with the epoch.
      const log = new Log(store, thread);
      const current = await currentBranch(log);
      const target = typeof asked === "string" ? await findMessages(current, asked) : asked;
      let erasure = new Erasure(log, current.head, target);
      await erasure.catchUp(current.head);

      const { text } = target;
      const isErased = (from: number, to: number, isSummary: boolean): boolean =>
        isSummary ? erasure.lastErased(to) > 0 : text === undefined && erasure.lastErased(to) >= from;
      const eraseInLog = async () => workspace && eraseFromLog(workspace, thread.id, { text, isErased });
      await eraseInLog();
      await log.commit(async (draft) => {
        if (draft.head.epoch !== erasure.epoch) erasure = new Erasure(new Log(store, thread), draft.head, target);
        await erasure.catchUp(draft.head);
        await erasure.addTo(draft);
      });

      if (erasure.messages.size > 0) tasks.abort((id) => id === thread.id, "some of the thread was erased");
      // A summary or an archive may have been written meanwhile.
      const isLogErased = await eraseInLog();
      await purgeStore(store);
      const dailyLog = workspace ? (isLogErased ? "erased" : "unreachable") : "none";
      return { messageCount: erasure.messages.size, summaryCount: erasure.summaryCount, dailyLog } as const;
    })
    .finally(() => sessions.forget((id) => id === thread.id));
}
