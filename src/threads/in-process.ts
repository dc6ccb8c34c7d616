// Threads that belong to no `Memory`. They need no closing: one goes when nothing refers to it.

import { writeBody } from "../log/bodies.js";
import type { Branch } from "../log/branch.js";
import { copyMessages } from "../log/copy.js";
import { draftThread, writeDraft } from "../log/draft.js";
import { newestSeq } from "../log/records.js";
import { openMemoryStore } from "../stores/memory-store.js";
import { findersFor } from "./finder.js";
import { makeServices } from "./services.js";
import { StoredThread } from "./stored-thread.js";
import type { Thread } from "./thread.js";

/**
 * Creates a thread that never expires and has no message limit. With `copyOf`, it has that branch's settings, body and
 * messages, under the same seqs.
 */
export async function createInProcess(id: string, copyOf?: Branch): Promise<Thread<unknown>> {
  const draft = draftThread(id, copyOf?.head.project, {
    ...copyOf?.head.settings,
    ttlSeconds: undefined,
    maxMessages: undefined,
  });
  if (copyOf) {
    const [{ head }, body] = [copyOf, await copyOf.body()];
    copyMessages(draft, await copyOf.records(), { lastSeq: newestSeq(head), version: head.version });
    draft.setPlace({ body: body && writeBody(draft, body) });
  }
  const store = openMemoryStore();
  await writeDraft(store, draft, undefined);
  return new StoredThread(makeServices(store, {}, copyOf && findersFor(copyOf).own.ignoringOutages()), draft.head);
}
