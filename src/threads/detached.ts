import { measure } from "../core/values.js";
import { openMemoryStore } from "../stores/memory-store.js";
import { makeHome } from "./home.js";
import { liveRecords } from "./log/branch.js";
import type { Draft } from "./log/draft.js";
import { writeDraft } from "./log/heads.js";
import { versionOf } from "./log/records.js";
import { StoredThread } from "./stored-thread.js";
import type { AnyThread, Thread } from "./thread.js";
import { copyMessages } from "./writes/copy.js";
import { draftThread } from "./writes/create.js";

async function detach(draft: Draft): Promise<StoredThread> {
  const store = openMemoryStore();
  await writeDraft(store, draft, undefined);
  return new StoredThread(makeHome(store, {}), draft.head);
}

/** A thread in this process that belongs to no `Memory`. It needs no closing: it goes when nothing refers to it. */
export const detachedThread = (id: string): Promise<StoredThread> => detach(draftThread(id, {}, undefined).draft);

/** A detached thread with the settings, body and live messages of `thread`, under the same seqs. It never expires or fills. */
export function detachedCopy(thread: AnyThread): Promise<StoredThread> {
  return StoredThread.reading(thread, async (log, head) => {
    const { draft } = draftThread(
      head.id,
      { ...head.settings, ttlSeconds: undefined, maxMessages: undefined },
      undefined,
    );
    copyMessages(draft, await liveRecords(log, head), versionOf(head));
    if (head.body !== undefined) draft.set({ body: draft.add("body", await log.readOne("body", head.body)) });
    return detach(draft);
  });
}

/**
 * A detached thread with the settings of `thread`, for a `request` that must not replace its messages. It serves until
 * `thread` builds a request of its own, and until then the recall tool reads it.
 */
export function standInFor(thread: unknown, request: object): Promise<Thread<unknown>> {
  return StoredThread.within(thread, async (session) => {
    const { id, settings } = await session.log.head();
    const { budget, model, window, policy } = settings;
    const standIn =
      session.standIn?.thread ?? (await detach(draftThread(id, { budget, model, window, policy }, undefined).draft));
    // It holds the messages, and about as much again in checkpoints.
    session.standIn = { thread: standIn, chars: 2 * measure(request, "The request") };
    return standIn;
  });
}
