import type { Policy } from "../../compaction/policy.js";
import { withoutUndefined } from "../../core/json.js";
import type { Window } from "../context/window.js";
import { copyField } from "../fields.js";
import type { Draft } from "../log/draft.js";
import type { Head, Settings } from "../log/records.js";
import type { ThreadUpdate } from "../options.js";
import { addBody, type Body } from "./body.js";

/** The settings that `given` changes. One that goes back to its default is there as `undefined`. */
export function changesIn(given: ThreadUpdate, defaultPolicy: Policy | undefined): Settings {
  const { budget, model, window, format, ttlSeconds, maxMessages, metadata, policy } = given;
  const fields = withoutUndefined({
    budget,
    model,
    window,
    format,
    ttlSeconds,
    maxMessages,
    metadata: metadata && copyField(metadata, "metadata"),
    policy:
      policy === undefined ? undefined : copyField({ ...defaultPolicy, ...withoutUndefined({ ...policy }) }, "policy"),
  });
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, value ?? undefined]));
}

interface Changed extends Pick<Head, "settings" | "anchor" | "ceiling"> {
  /** Present if the body changes too. */
  readonly body?: Body["record"];
}

/** A new model is also written into a body that names one. */
export async function settingsAfter(window: Window, head: Head, changes: Settings): Promise<Changed> {
  const before = head.settings;
  const settings = { ...before, ...changes };
  const old = (await window.body(head.body))?.record;
  const model = changes.model !== undefined && typeof old?.body.model === "string" ? changes.model : old?.body.model;
  // A body that could be of several formats was of the one that the thread had until now.
  const format = old?.format ?? (settings.format === before.format ? undefined : before.format);
  const isSameBody = !old || (model === old.body.model && format === old.format);
  const countsAnew = settings.model !== before.model || settings.format !== before.format;
  // What `recover` learnt was about one model, and a budget that is set anew is meant.
  const forgetsCeiling = countsAnew || "budget" in changes || "window" in changes;
  return {
    settings,
    anchor: countsAnew ? undefined : head.anchor,
    ceiling: forgetsCeiling ? undefined : head.ceiling,
    body: isSameBody ? undefined : { ...old, format, body: withoutUndefined({ ...old.body, model }) },
  };
}

export async function changeSettings(window: Window, draft: Draft, changes: Settings): Promise<void> {
  const { body, ...changed } = await settingsAfter(window, draft.head, changes);
  draft.set({ ...changed, recovery: undefined });
  if (body) addBody(draft, { record: body });
  if ("ttlSeconds" in changes) draft.renewExpiry();
  draft.touch();
}
