// A setting that comes with a request, such as a side call's format or budget, applies only to that request's branch. A
// setting that is passed to `update` applies to every branch, and each picks it up when it is next used.
import type { Draft } from "./draft.js";
import { BRANCH_SETTINGS, type Head, type SavedPlace, type Settings } from "./records.js";

const KEYS = BRANCH_SETTINGS.keyof().options;

const pick = (settings: Settings, keys: typeof KEYS): Settings =>
  Object.fromEntries(keys.map((key) => [key, settings[key]]));

/** Has every key, so that spreading it also clears those that are not set. */
export const pickBranchSettings = (settings: Settings): Settings => pick(settings, KEYS);

/** Records `changes` for the branches that are not current. */
export function shareSettings(draft: Draft, changes: Settings): void {
  const keys = KEYS.filter((key) => key in changes);
  if (keys.length === 0) return;
  const [number, { updated }] = [draft.takeNumber("update"), draft.head];
  draft.set({
    updated: {
      settings: { ...updated?.settings, ...pick(changes, keys) },
      numbers: { ...updated?.numbers, ...Object.fromEntries(keys.map((key) => [key, number])) },
    },
  });
}

/** The settings that apply at `saved` now: those that it was left under, and any that have been updated since. */
export function findSettingsAt({ settings, updated }: Head, { settings: own, updates }: SavedPlace): Settings {
  if (updates === undefined) return settings;
  const newer = KEYS.filter((key) => (updated?.numbers[key] ?? 0) > updates);
  return { ...settings, ...pickBranchSettings(own), ...pick(updated?.settings ?? {}, newer) };
}
