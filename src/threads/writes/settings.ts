import { withoutUndefined } from "../../core/json.js";
import { copyField } from "../../log/check-fields.js";
import type { Settings } from "../../log/records.js";
import type { MemoryOptions, ThreadUpdate } from "../options.js";

export type ThreadDefaults = Pick<MemoryOptions, "policy" | "ttlSeconds">;

/** The settings that `given` changes. One that goes back to its default is there as `undefined`. */
export function readSettings(given: ThreadUpdate, defaults: ThreadDefaults = {}): Settings {
  const { budget, model, window, format, ttlSeconds, maxMessages, metadata, policy } = given;
  const fields = withoutUndefined({
    budget,
    model,
    window,
    format,
    ttlSeconds: ttlSeconds === null ? (defaults.ttlSeconds ?? null) : ttlSeconds,
    maxMessages,
    metadata: metadata && copyField(metadata, "metadata"),
    policy:
      policy === undefined
        ? undefined
        : copyField({ ...defaults.policy, ...withoutUndefined({ ...policy }) }, "policy"),
  });
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, value ?? undefined]));
}
