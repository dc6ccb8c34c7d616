// A request as the model reads it, with a row for each message of the log and for each text that threadfold adds.

import type { Message, Part, Role } from "../../core/message.js";
import { oncePer } from "../../core/once.js";
import { sum } from "../../core/sum.js";
import { renderMessage, renderPart } from "../../formats/render.js";
import { type MessageStatus, unfoldedIn } from "../../insight/states.js";
import type { View } from "../../insight/view.js";
import { type Mark, markCutHandles, markDigestHandles, markRecalledHandles } from "./marks.js";

interface Origin {
  /** The same in every request that has this row. */
  readonly key: string;
  /** Absent for what threadfold added. */
  readonly seq?: number;
  readonly role: Role;
  readonly state: MessageStatus["state"] | "digest" | "recalled" | "added";
  markHandles(text: string): Mark[];
}

export interface RequestRow extends Origin {
  readonly tokens: number;
  readonly parts: readonly { readonly type: Part["type"]; readonly text: string }[];
}

function findMessageOrigin(view: View, { seq, role, from }: Message, originals: readonly Message[]): Origin {
  const state = from === "threadfold" ? undefined : unfoldedIn(view).get(seq)?.state;
  const original = () =>
    originals
      .filter((one) => one.from !== "threadfold")
      .map(renderMessage)
      .join("\n");
  return state
    ? {
        key: `#${seq}`,
        seq,
        role,
        state,
        markHandles: (text) => (state === "whole" ? [] : markCutHandles(text, original())),
      }
    : { key: `added ${seq}`, role, state: "added", markHandles: (text) => markCutHandles(text, "") };
}

function findOrigins(view: View): Map<Part, Origin> {
  const { slots, digest, recalled } = view.planned.plan;
  const origins = new Map<Part, Origin>();
  const add = ({ parts }: Message, origin: Origin): void => {
    for (const part of parts) origins.set(part, origin);
  };
  for (const { messages, exchange } of slots)
    for (const message of messages) add(message, findMessageOrigin(view, message, exchange.messages));
  if (digest) add(digest, { key: "digest", role: digest.role, state: "digest", markHandles: markDigestHandles });
  for (const block of recalled)
    add(block.message, {
      key: `recalled ${block.seq}`,
      role: block.message.role,
      state: "recalled",
      markHandles: (text) => markRecalledHandles(text, block),
    });
  return origins;
}

/** Some providers want neighbours joined in one message. They are still a row each. */
export const listRows = oncePer((view: View): RequestRow[] => {
  const { meter } = view.planned.history.settings;
  const origins = findOrigins(view);
  const runs: { origin: Origin; parts: Part[]; framing: number }[] = [];
  for (const message of view.planned.messages) {
    let framing = meter.message(message) - sum(message.parts, meter.part);
    for (const part of message.parts) {
      // A repair where the history was cut creates a new part, which has no recorded origin.
      const origin = origins.get(part) ?? findMessageOrigin(view, message, [message]);
      const last = runs.at(-1);
      const run = last?.origin.key === origin.key ? last : { origin, parts: [], framing: 0 };
      if (run !== last) runs.push(run);
      run.parts.push(part);
      [run.framing, framing] = [run.framing + framing, 0];
    }
  }
  return runs.map(({ origin, parts, framing }) => ({
    ...origin,
    tokens: framing + sum(parts, meter.part),
    parts: parts.map((part) => ({ type: part.type, text: renderPart(part) })),
  }));
});
