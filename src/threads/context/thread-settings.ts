// From a thread's stored settings and body to the settings of one request.

import { withDefaults } from "../../compaction/policy.js";
import type { JsonObject } from "../../core/json.js";
import { textPart } from "../../core/message.js";
import { loadOutputSchema } from "../../formats/ai-sdk/output.js";
import type { Format } from "../../formats/codec.js";
import { CODECS } from "../../formats/codecs.js";
import { detectFormat } from "../../formats/detect.js";
import { namedModel } from "../../formats/model-field.js";
import { afterBodyChange, type BodyChange, modelIn } from "../../log/bodies.js";
import type { Branch } from "../../log/branch.js";
import type { BodyContent, StoredBody } from "../../log/log.js";
import { findCodec, formatOfPlain } from "../../log/reading.js";
import type { MessageRecord } from "../../log/records.js";
import { type Entry, readEntry } from "../../request/entries.js";
import { findRoute, type Route } from "../../request/route.js";
import type { RequestSettings } from "../../request/settings.js";
import { loadPageCounts } from "../../tokens/document-pages.js";
import { knowsWindow } from "../../tokens/knows-window.js";
import { meterFor } from "../../tokens/load-meter.js";
import type { Meter } from "../../tokens/meter.js";
import { chooseBudget, type SourcedBudget } from "../../tokens/models.js";
import { type Body, bodyText, matchLiveBody, reviveBody } from "../writes/body.js";
import type { RequestOptions } from "./request-options.js";

/** The options of a request, completed from its branch. */
export interface ResolvedOptions extends RequestOptions {
  /** The branch as it will be once any new body is stored. */
  readonly branch: Branch;
  readonly format: Format;
  readonly model: string | undefined;
  /** The body's fields in their own format. Absent when the request is to be a bare array. */
  readonly fields?: { readonly body: JsonObject; readonly format: Format };
  /** The body as the caller gave it, this time or earlier. */
  readonly given?: Body;
  /** Present if the body is new to the branch. */
  readonly bodyChange?: BodyChange;
}

async function compareBodies(
  content: BodyContent,
  old: StoredBody | undefined,
  format: Format,
  { head, place }: Branch,
): Promise<BodyChange> {
  if (!place.usage) return { content, old };
  const meter = await meterFor(head.settings.model ?? modelIn(content), format);
  const count = (one: BodyContent | undefined): number =>
    meter.envelopeTotal(CODECS[one?.format ?? format].readEnvelope(one?.body ?? {}));
  return { content, old, addedTokens: -count(old) + count(content) };
}

export async function resolveOptions(stored: Branch, options: RequestOptions = {}): Promise<ResolvedOptions> {
  const old = await stored.body();
  const oldText = old && bodyText(old);
  const given = options.body ?? matchLiveBody(options.liveBody, old);
  await loadOutputSchema(given?.fields);
  const content = options.body === null ? undefined : (given?.content ?? old);
  const format = stored.head.settings.format ?? content?.format ?? detectFormat(given?.fields ?? content?.body ?? []);
  const bodyFormat = content?.format ?? format;
  const bodyChange =
    given && given.text !== oldText ? await compareBodies(given.content, old, format, stored) : undefined;
  const { place, settings } = bodyChange ? afterBodyChange(stored.head, bodyChange) : stored.head;
  const body = given?.fields ?? (content ? reviveBody(content, bodyFormat) : {});
  return {
    ...options,
    branch: stored.at(place, settings),
    format,
    model: settings.model ?? content?.model,
    fields: options.body === null ? undefined : { body, format: bodyFormat },
    given,
    bodyChange,
  };
}

/** Counts as the thread's requests are counted. */
export const findMeter = ({ model, fields, format }: ResolvedOptions): Promise<Meter> =>
  meterFor(model ?? namedModel(fields?.body), format);

/** `isMixed` says that some messages are of another format than the request. */
export function findThreadRoute({ fields, format, model }: ResolvedOptions, isMixed: boolean): Route {
  if (!fields) return findRoute([], { format, model, isMixed });
  const input = { ...fields.body, [CODECS[fields.format].history(fields.body).key]: [] };
  return findRoute(input, { format: fields.format, to: fields.format === format ? undefined : format, model, isMixed });
}

/** @throws {ThreadfoldError} `invalid_config` if the thread has none, and no known model. */
export async function findBudget(
  { head: { settings }, place }: Branch,
  { destination, envelope }: Route,
  fallbackBudget?: number,
): Promise<SourcedBudget> {
  const limits = { model: destination.model, window: settings.window, maxOutputTokens: envelope.maxOutputTokens };
  const { ceiling } = place;
  const learnt = ceiling ?? fallbackBudget;
  if (learnt !== undefined && settings.budget === undefined && !(await knowsWindow(limits)))
    return { budget: learnt, budgetSource: { kind: ceiling === undefined ? "budget" : "overflow" } };
  const chosen = await chooseBudget(settings.budget, limits);
  return ceiling !== undefined && ceiling < chosen.budget
    ? { budget: ceiling, budgetSource: { kind: "overflow" } }
    : chosen;
}

function readTail({ tail = "", branch, format }: ResolvedOptions, { destination }: Route): Entry[] {
  const seq = branch.tip + 1;
  if (typeof tail !== "string")
    return tail.map(({ message, path, ...given }, at) =>
      readEntry(message, CODECS[given.format ?? formatOfPlain(message, format)], destination, seq + at, path),
    );
  const message = { seq, role: "user", from: "tool", parts: [textPart(tail.toWellFormed())] } as const;
  return tail === "" ? [] : [{ original: message, message }];
}

/** The settings for a request that is built from `records`. */
export async function findSettings(
  options: ResolvedOptions,
  records: readonly MessageRecord[],
): Promise<RequestSettings> {
  const { branch, format } = options;
  const { policy } = branch.head.settings;
  const route = findThreadRoute(
    options,
    records.some((record) => findCodec(record, format).format !== format),
  );
  const pinned = [...(policy?.pinned ?? []), ...records.filter((record) => record.pinned).map(({ seq }) => seq)];
  const tail = readTail(options, route);
  await loadPageCounts(tail.map(({ original }) => original));
  return {
    route,
    ...(await findBudget(branch, route, options.fallbackBudget)),
    meter: await meterFor(route.destination.model, format),
    policy: withDefaults({ ...policy, pinned }),
    thread: branch.log.id,
    tail,
  };
}
