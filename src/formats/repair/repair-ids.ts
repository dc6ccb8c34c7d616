import { handleOf } from "../../core/handles.js";
import { matchCalls } from "../../core/match-calls.js";
import { type CallPart, edit, isCall, isResult, type Message, mapParts, type Part } from "../../core/message.js";
import { sha256 } from "../../platform/crypto.js";
import type { Rules } from "../rules.js";
import { type Repair, repairAt } from "./repair.js";

/** Nine letters and digits meet every provider's rule for call ids. The same seed always gives the same id. */
const deriveId = (seed: string): string =>
  sha256(seed, "base64")
    .replace(/[^a-z\d]/gi, "")
    .slice(0, 9);

/** Some formats need the tool's name in its result, and a result from another format may lack it. */
const isForeignResult = (part: Part): boolean => isResult(part) && !part.raw;

/** Renames the calls whose ids would be rejected, along with their results. The first call to use an id keeps it. */
export function repairIds(messages: readonly Message[], rules: Rules, repairs: Repair[]): readonly Message[] {
  const pattern = new RegExp(rules.idPattern ?? "", "s");
  // An id that an opaque part refers to is never renamed, because the reference cannot be changed.
  let referenced: ReadonlySet<string> | undefined;
  const isReferenced = (id: string): boolean => {
    referenced ??= new Set(
      messages.flatMap(({ parts }) => parts.flatMap(({ needs = [] }) => needs.map(({ id }) => id))),
    );
    return referenced.has(id);
  };
  const taken = new Set<string>();
  const renamed = new Map<CallPart, string>();
  for (const message of messages) {
    for (const call of message.parts.filter(isCall)) {
      const isRepeat = rules.needsUniqueIds && call.id !== "" && taken.has(call.id);
      const isMissing = call.id === "" && !message.raw;
      let { id } = call;
      if ((isRepeat || isMissing || !pattern.test(id)) && !isReferenced(id)) {
        do id = deriveId(`${handleOf(message, call)} ${id}`);
        while (taken.has(id));
        renamed.set(call, id);
        const fault = isRepeat ? "a call id is used twice" : "a call id has a form that the provider refuses";
        if (!isMissing) repairs.push(repairAt(message, call, fault, `renamed it ${id}`));
      }
      taken.add(id);
    }
  }
  if (renamed.size === 0 && !messages.some(({ parts }) => parts.some(isForeignResult))) return messages;

  const matches = matchCalls(messages);
  return messages.map((message) =>
    mapParts(message, (part) => {
      const call = isResult(part) ? matches.get(part) : part;
      if (!call || !isCall(call)) return part;
      const id = renamed.get(call);
      if (isResult(part) && (id || isForeignResult(part))) return edit(part, { id: id ?? call.id, name: call.name });
      return isCall(part) && id ? edit(part, { id }) : part;
    }),
  );
}
