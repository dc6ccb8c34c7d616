import { ERASED } from "../../core/erase-text.js";
import { isList, isObject, type JsonObject, objectOf } from "../../core/json.js";
import { ANY_ID, type Field, isSource, linkKey, type Need } from "../../core/links.js";
import { edit, isFromUser, listProvisions, type Message, mapParts, type Part } from "../../core/message.js";
import { CitedSources } from "./cited-sources.js";
import { dropped, type Repair, repairAt } from "./repair.js";
import { isErasedOpaque } from "./repair-erased.js";

const isLinked = (part: Part): boolean =>
  part.needs !== undefined || (part.type === "opaque" && (part.awaitsAnswer === true || isErasedOpaque(part)));

/** `value` without `fields`. A list that becomes empty is removed too. */
function withoutFields(value: unknown, fields: readonly Field[]): unknown {
  if (fields.length === 0) return value;
  if (fields.some((field) => field.length === 0)) return undefined;
  const inner = (key: string | number, item: unknown) =>
    withoutFields(
      item,
      fields.filter(([first]) => first === key).map((field) => field.slice(1)),
    );
  if (isList(value)) {
    const items = value.map((item, at) => inner(at, item)).filter((item) => item !== undefined);
    return items.length > 0 ? items : undefined;
  }
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, inner(key, item)]);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

/** Updates a citation's index in its list, after the `missing` citations are removed. */
function renumber(need: Need, missing: readonly Need[]): Need {
  const index = need.field?.at(-1);
  if (!need.field || typeof index !== "number") return need;
  const removedBefore = missing.filter(({ field }) => Number(field?.at(-1)) < index).length;
  return { ...need, field: need.field.with(-1, index - removedBefore) };
}

function describeUnlinking(missing: readonly Need[]): [fault: string, remedy: string] {
  if (missing.some(isSource)) return ["a cited source is missing", "removed the citation"];
  return missing.some(({ kind }) => kind === "program")
    ? ["the code that made a call is missing", "made it a direct call"]
    : ["the approval of a call is missing", "removed the reference to it"];
}

/** Removes the references to what is `missing`. */
function unlink(message: Message, part: Part, missing: readonly Need[], repairs: Repair[]): Part {
  const fields = missing.flatMap(({ field }) => (field ? [field] : []));
  const raw: JsonObject = objectOf(withoutFields(part.raw, fields));
  const needs = part.needs?.filter((need) => !missing.includes(need)).map((need) => renumber(need, missing));
  // A result changes only because its call did, and the call's repair is already reported.
  if (part.type !== "result") repairs.push(repairAt(message, part, ...describeUnlinking(missing)));
  return part.type === "text" ? edit(part, { raw, needs }) : { ...part, raw, needs };
}

/** The opaque parts that lack an answer which their provider requires. */
function findUnanswered(messages: readonly Message[], erased: ReadonlySet<Part>): Set<Part> {
  const answers = (parts: Iterable<Part>) =>
    new Set<string | undefined>(
      [...parts].flatMap((part) => [
        ...(part.needs ?? []).flatMap(({ kind, id }) => (kind === "call" || kind === "approval" ? id : [])),
        ...(part.type === "result" ? [part.id] : []),
        ...(part.type === "opaque" ? (part.mayAnswer ?? []) : []),
      ]),
    );
  const [answered, lost] = [answers(messages.flatMap(({ parts }) => parts)), answers(erased)];
  const unanswered = new Set<Part>();
  let [hasMovedOn, mayBeOnServer] = [false, false];
  for (const message of messages.toReversed()) {
    for (const part of message.parts.toReversed()) {
      if (part.type !== "opaque") continue;
      if (lost.has(part.id) || (part.awaitsAnswer && hasMovedOn && !mayBeOnServer && !answered.has(part.id)))
        unanswered.add(part);
      mayBeOnServer ||= part.mayBeResult === true;
    }
    if (isFromUser(message) && message.parts.some(({ type }) => type === "text" || type === "media"))
      [hasMovedOn, mayBeOnServer] = [true, false];
  }
  return unanswered;
}

/** Drops a part, or just its reference, if what it needs is missing: a server tool's call, a program or a source. */
export function repairLinks(messages: readonly Message[], repairs: Repair[]): readonly Message[] {
  if (!messages.some((message) => message.parts.some(isLinked))) return messages;
  const erased = new Set(messages.flatMap(({ parts }) => parts.filter(isErasedOpaque)));
  const unanswered = findUnanswered(messages, erased);
  const [sources, provided] = [new CitedSources(), new Set<string>()];
  const hasCitations = messages.some(({ parts }) => parts.some(({ needs }) => needs?.some(isSource)));
  /** Whether something before the current part was folded, erased or dropped. */
  let followsLoss = false;
  const isMissing = (need: Need): boolean => {
    if (isSource(need)) return !sources.has(need);
    if (provided.has(linkKey(need)) || provided.has(linkKey({ ...need, id: ANY_ID }))) return false;
    // A tool may be declared in a way that we don't recognise, so trust the request unless we removed something.
    if (need.kind === "definition") return followsLoss && !need.mayBeMissing;
    // An optional need is left alone, unless we may have removed its target and the part works without the reference.
    return !need.mayBeMissing || (followsLoss && need.field !== undefined);
  };
  return messages.map((message) => {
    sources.enter(message);
    followsLoss ||= message.from === "threadfold";
    return mapParts(message, (part) => {
      const missing = part.needs?.filter(isMissing) ?? [];
      followsLoss ||= part.type === "text" && part.text === ERASED;
      if (part.type === "opaque" && (erased.has(part) || unanswered.has(part) || missing.some(({ field }) => !field))) {
        const lacks = unanswered.has(part) ? "result" : missing[0]?.kind === "definition" ? "definition" : "call";
        const fault = erased.has(part) ? "was erased" : `has no ${lacks}`;
        repairs.push(dropped(message, part, `${part.label} ${fault}`));
        sources.lose(erased.has(part) ? "erased" : "dropped");
        followsLoss = true;
        return undefined;
      }
      if (hasCitations) sources.add(part);
      for (const link of listProvisions(part)) provided.add(linkKey(link));
      return missing.length > 0 ? unlink(message, part, missing, repairs) : part;
    });
  });
}
