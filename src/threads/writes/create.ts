import { randomBytes } from "node:crypto";
import type { Policy } from "../../compaction/policy.js";
import { expectObject } from "../../formats/expect.js";
import { FORMAT_VERSION } from "../../stores/store.js";
import { Draft, nextOrder } from "../log/draft.js";
import type { ThreadOptions } from "../options.js";
import { addBody, type Body, givenBody } from "./body.js";
import { changesIn } from "./settings.js";

export const DEFAULT_PROJECT = "default";

export interface NewThread {
  readonly draft: Draft;
  readonly body?: Body;
}

/** An empty thread, not yet stored. */
export function draftThread(id: string, options: ThreadOptions<unknown>, defaultPolicy: Policy | undefined): NewThread {
  const now = Date.now();
  const draft = new Draft({
    formatVersion: FORMAT_VERSION,
    id,
    project: options.project ?? DEFAULT_PROJECT,
    life: randomBytes(9).toString("base64url"),
    revision: "",
    createdAt: now,
    updatedAt: now,
    order: nextOrder(),
    counts: {},
    settings: changesIn({ ...options, policy: options.policy ?? defaultPolicy }, defaultPolicy),
    branch: { from: 1, count: 0, chain: "" },
  });
  draft.renewExpiry();
  const body =
    options.body === undefined ? undefined : givenBody({ ...expectObject(options.body, "body") }, options.format);
  if (body) addBody(draft, { record: body.record });
  return { draft, body };
}
