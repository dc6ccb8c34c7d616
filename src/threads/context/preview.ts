import { checkOptions } from "../../core/options.js";
import type { FitResult } from "../../fit/outcome.js";
import { SCHEMAS, type ThreadUpdate } from "../options.js";
import { StoredThread } from "../stored-thread.js";
import type { Thread } from "../thread.js";
import { storedBody } from "../writes/body.js";
import { changesIn, settingsAfter } from "../writes/settings.js";
import { previewContext } from "./context.js";

/** The request that the thread would give after `update`. Nothing is written. */
export function previewWith(thread: Thread<unknown>, update: ThreadUpdate): Promise<FitResult<unknown>> {
  checkOptions(update, SCHEMAS.update);
  return StoredThread.within(thread, async ({ log, window }) => {
    const head = await log.head();
    const { body, ...changed } = await settingsAfter(window, head, changesIn(update, undefined));
    const { request, report } = await previewContext(
      window,
      { ...head, ...changed },
      { body: body && storedBody(body) },
    );
    return { request, report };
  });
}
