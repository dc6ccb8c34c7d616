import { isList, isObject, type JsonObject } from "../core/json.js";
import { measure, sameValue } from "../core/values.js";
import { namedModel, withModel } from "../formats/model-field.js";
import type { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import type { BodyContent, Log, StoredBody } from "./log.js";
import { hashText } from "./path-hash.js";
import { valueAt, withValueAt } from "./pieces.js";
import type { Head, Settings } from "./records.js";

/** A smaller value costs no more to store again than to point to. */
const MIN_FIELD_CHARS = 400;

/** A short list, such as the blocks of a system prompt, is shared item by item. A list of tools is shared whole. */
const MAX_SPLIT_ITEMS = 8;

const innerKeys = (value: unknown): string[] => (isList(value) || isObject(value) ? Object.keys(value) : []);

function listFields(body: JsonObject): string[][] {
  const all = Object.entries(body).flatMap(([key, value]) => {
    const inner = innerKeys(value);
    return inner.length > 0 && (isObject(value) || inner.length <= MAX_SPLIT_ITEMS)
      ? inner.map((one) => [key, one])
      : [[key]];
  });
  return all.filter((keys) => measure(valueAt(body, keys), "body") >= MIN_FIELD_CHARS);
}

/** Stores a body and returns its number. Large fields that are the same in `old` are shared, and not stored again. */
export function writeBody(draft: Draft, content: BodyContent, old?: StoredBody, at = Date.now()): number {
  let rest = content.body;
  const fields = listFields(content.body).map((keys) => {
    const value = valueAt(content.body, keys);
    const same = old?.fields?.find((one) => one.keys[0] === keys[0] && sameValue(valueAt(old.body, one.keys), value));
    rest = withValueAt(rest, keys, null);
    return { field: same?.field ?? draft.add("field", { value }), keys };
  });
  const { model, format } = content;
  return draft.add("body", { at, model, format, fields: fields.length > 0 ? fields : undefined, body: rest });
}

/** The keys of each field, and then of each value directly in it, such as one block of a system prompt. */
export const listFieldsAndItems = (body: JsonObject): string[][] =>
  Object.entries(body).flatMap(([key, value]) => [[key], ...innerKeys(value).map((one) => [key, one])]);

export const hashField = (salt: string, body: JsonObject, keys: readonly string[]): string =>
  hashText(salt, encode({ keys, value: valueAt(body, keys) }));

export const modelIn = (content: BodyContent | undefined): string | undefined =>
  content?.model ?? namedModel(content?.body);

/** A body that is about to become a branch's. */
export interface BodyChange {
  readonly content: BodyContent;
  readonly old?: StoredBody;
  /**
   * How many more tokens it has than `old`. This is added to the last reported usage, so that the usage still applies.
   */
  readonly addedTokens?: number;
}

/** What a new body changes in the head. What was learnt about one model does not hold for the next. */
export function afterBodyChange(
  { settings, place }: Head,
  { content, old, addedTokens = 0 }: BodyChange,
): Pick<Head, "settings" | "place"> {
  const isNewModel = modelIn(old) !== undefined && modelIn(content) !== modelIn(old);
  const model = isNewModel && settings.model === modelIn(old) ? undefined : settings.model;
  const { usage, ceiling } = place;
  return {
    settings: { ...settings, model, format: settings.format ?? content.format },
    place: {
      ...place,
      usage: usage && !isNewModel ? { ...usage, inputTokens: usage.inputTokens + addedTokens } : undefined,
      ceiling: isNewModel ? undefined : ceiling,
      recovery: undefined,
    },
  };
}

export function changeBody(draft: Draft, change: BodyChange): void {
  draft.set(afterBodyChange(draft.head, change));
  draft.setPlace({ body: writeBody(draft, change.content, change.old) });
}

/** What new settings change in the head. `content` is present if the body changes too: a new model is written into it. */
export function afterSettingsChange(
  { settings: before, place }: Head,
  old: StoredBody | undefined,
  changes: Settings,
): Pick<Head, "settings" | "place"> & { readonly content?: BodyContent } {
  const settings = { ...before, ...changes };
  const body = withModel(old?.body ?? {}, changes.model);
  // A body that could be of several formats was of the one that the thread had until now.
  const format = old?.format ?? (settings.format === before.format ? undefined : before.format);
  const isSameBody = !old || (body === old.body && format === old.format);
  const countsAnew = settings.model !== before.model || settings.format !== before.format;
  // The ceiling that `recover` learned applies to one model, and a newly set budget overrides it.
  const forgetsCeiling = countsAnew || "budget" in changes || "window" in changes;
  // A pin may bring back a message that the last request did not have.
  const forgetsUsage = countsAnew || !sameValue(settings.policy?.pinned, before.policy?.pinned);
  return {
    settings,
    place: {
      ...place,
      usage: forgetsUsage ? undefined : place.usage,
      ceiling: forgetsCeiling ? undefined : place.ceiling,
      recovery: undefined,
    },
    content: isSameBody ? undefined : { model: old.model, format, body },
  };
}

export async function changeSettings(log: Log, draft: Draft, changes: Settings): Promise<void> {
  if (Object.keys(changes).length === 0) return;
  const old = await log.body(draft.place.body);
  const { content, ...changed } = afterSettingsChange(draft.head, old, changes);
  draft.set(changed);
  if (content) draft.setPlace({ body: writeBody(draft, content, old) });
  if ("ttlSeconds" in changes) draft.renewExpiry();
  draft.touch();
}

/** The changes that make `settings` into `wanted`. */
export function findDiffering(settings: Settings, wanted: Settings): Settings {
  const [have, want] = [new Map(Object.entries(settings)), new Map(Object.entries(wanted))];
  const differing = [...have.keys(), ...want.keys()].filter((key) => !sameValue(have.get(key), want.get(key)));
  return Object.fromEntries(differing.map((key) => [key, want.get(key)]));
}

/** Gives the draft `wanted`, and changes only the settings that differ. */
export const adoptSettings = (log: Log, draft: Draft, wanted: Settings): Promise<void> =>
  changeSettings(log, draft, findDiffering(draft.head.settings, wanted));
