import { createHash } from "node:crypto";
import type { Repair } from "../../formats/repair/repair.js";
import { hasThinking } from "../../request/thinking.js";
import { type Checkpoint, type Head, versionOf } from "../log/records.js";
import type { Scene } from "./scene.js";

interface Prefix {
  readonly checkpoint: Checkpoint | undefined;
  /** All but those that took out thinking. */
  readonly repairs: readonly Repair[];
  readonly hasTail: boolean;
}

/**
 * Some models bind signed thinking to everything before it. A hash of all that can rewrite a request's start tells
 * when that has happened, and then only thinking produced from now on may be sent. `thinking` is as it was recorded.
 */
export function bindThinking(
  thinking: Head["thinking"],
  head: Head,
  scene: Scene,
  { checkpoint, repairs, hasTail }: Prefix,
): Head["thinking"] {
  const { route, policy } = scene.job;
  if (!route.destination.rules.bindsReasoning) return thinking;
  const { system, tools, hostedTools } = route.envelope;
  const changes = [
    ...(checkpoint ? [[checkpoint.compactions, checkpoint.through]] : []),
    ...repairs.map(({ handle, fault }) => [handle, fault]),
    ...(Number.isFinite(policy.maxToolOutputTokens) ? [policy.maxToolOutputTokens] : []),
  ];
  const everything = [route.destination.codec.format, system, tools, hostedTools, changes];
  const prefix = createHash("sha256").update(JSON.stringify(everything)).digest("base64url");
  const isIntact = thinking ? prefix === thinking.prefix : changes.length === 0;
  const thinks = scene.entries.some(({ message }) => hasThinking(message));
  // A tail is gone from the next request, so the thinking of the reply to this one cannot stay either.
  const last = hasTail ? versionOf(head) + 1 : isIntact || !thinks ? 0 : versionOf(head);
  const after = Math.max(last, thinking?.after ?? 0);
  return prefix === thinking?.prefix && after === thinking.after ? thinking : { after, prefix };
}
