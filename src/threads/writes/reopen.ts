import { withoutUndefined } from "../../core/json.js";
import { changeBody, changeSettings, findDiffering } from "../../log/bodies.js";
import { Branch } from "../../log/branch.js";
import { shareSettings } from "../../log/branch-settings.js";
import type { Draft } from "../../log/draft.js";
import type { Log } from "../../log/log.js";
import type { Settings } from "../../log/records.js";
import { resolveOptions } from "../context/thread-settings.js";
import { type Body, checkToolFormat, readBody, withoutErased } from "./body.js";

/**
 * Gives a thread that exists what `openThread` was given, and returns its body. It changes only what differs, so
 * opening a thread neither renews it nor moves it in the list. A policy and metadata keep the fields that are not
 * given.
 */
export async function applyGiven(
  log: Log,
  draft: Draft,
  given: Settings,
  newBody: Body | undefined,
): Promise<Body | undefined> {
  const own = draft.head.settings;
  const changes = findDiffering(own, {
    ...own,
    ...given,
    policy: given.policy ? { ...own.policy, ...given.policy } : own.policy,
    metadata: given.metadata ? { ...own.metadata, ...withoutUndefined(given.metadata) } : own.metadata,
  });
  await changeSettings(log, draft, changes);
  shareSettings(draft, changes);
  if (!newBody) return undefined;

  const branch = new Branch(log, draft.head);
  const body = await withoutErased(branch, readBody(newBody.fields, draft.head.settings.format));
  const { bodyChange } = await resolveOptions(branch, { body });
  if (!bodyChange) return body;
  // The stored body may be passed again after a switch of format, because that one is converted.
  checkToolFormat(newBody.fields, draft.head.settings.format);
  changeBody(draft, bodyChange);
  // A body with another model clears the thread's.
  const model = given.model ?? draft.head.settings.model;
  draft.set({ sharedBody: draft.place.body, settings: { ...draft.head.settings, model } });
  return body;
}
