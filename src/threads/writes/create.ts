import { checkOptions } from "../../core/options.js";
import { expectObject } from "../../formats/expect.js";
import { changeBody } from "../../log/bodies.js";
import { type Draft, draftThread } from "../../log/draft.js";
import type { BodyContent } from "../../log/log.js";
import type { Settings } from "../../log/records.js";
import { SCHEMAS } from "../option-schemas.js";
import type { ThreadOptions } from "../options.js";
import { type Body, checkToolFormat, readBody } from "./body.js";
import { readSettings, type ThreadDefaults } from "./settings.js";

export interface NewThread {
  readonly draft: Draft;
  readonly body?: Body;
}

export function newThread(id: string, options: ThreadOptions<unknown>, defaults: ThreadDefaults = {}): NewThread {
  const { policy = defaults.policy, ttlSeconds = defaults.ttlSeconds } = options;
  const draft = draftThread(id, options.project, readSettings({ ...options, policy, ttlSeconds }, defaults));
  // The parent's `life`, which tells it from an earlier thread with the same id, is filled in when this thread is
  // stored.
  if (options.parent !== undefined) draft.set({ parent: { id: options.parent, life: "" } });
  const body =
    options.body === undefined ? undefined : readBody({ ...expectObject(options.body, "body") }, options.format);
  if (body) {
    checkToolFormat(body.fields, options.format);
    changeBody(draft, { content: body.content });
  }
  return { draft, body };
}

/** Checks the settings and the body of a thread that comes from elsewhere, as `createThread` would. */
export function checkImported(settings: Settings, content: BodyContent | undefined): void {
  checkOptions(settings, SCHEMAS.thread);
  if (content) readBody(content.body, content.format ?? settings.format);
}
