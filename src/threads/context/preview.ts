import { checkOptions } from "../../core/options.js";
import type { FitResult } from "../../request/report.js";
import type { Head } from "../log/records.js";
import { SCHEMAS, type ThreadUpdate } from "../options.js";
import { StoredThread } from "../stored-thread.js";
import type { Thread } from "../thread.js";
import { storedBody } from "../writes/body.js";
import { changesIn, settingsAfter } from "../writes/settings.js";
import type { Ask } from "./brief.js";
import { previewContext } from "./context.js";
import type { Window } from "./window.js";

/** The thread's head as it would be after `update`, and what to ask for the request that it would then give. */
export async function supposing(window: Window, update: ThreadUpdate): Promise<{ head: Head; ask: Ask }> {
  checkOptions(update, SCHEMAS.update);
  const head = await window.log.head();
  const { body, ...changed } = await settingsAfter(window, head, changesIn(update, undefined));
  return { head: { ...head, ...changed }, ask: { body: body && storedBody(body) } };
}

/** The request that the thread would give after `update`. Nothing is written. */
export function previewWith(thread: Thread<unknown>, update: ThreadUpdate): Promise<FitResult<unknown>> {
  return StoredThread.within(thread, async ({ window }) => {
    const { head, ask } = await supposing(window, update);
    const { request, report } = await previewContext(window, head, ask);
    return { request, report };
  });
}
