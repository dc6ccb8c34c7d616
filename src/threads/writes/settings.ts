import type { Policy } from "../../compaction/policy.js";
import { withoutUndefined } from "../../core/json.js";
import { copyField } from "../../log/fields.js";
import type { Settings } from "../../log/records.js";
import type { ThreadUpdate } from "../options.js";

/** The settings that `given` changes. One that goes back to its default is there as `undefined`. */
export function readSettings(given: ThreadUpdate, defaultPolicy: Policy | undefined): Settings {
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
