import type { PlanSettings } from "../../compaction/settings.js";
import type { PlanState } from "../../compaction/state.js";
import { type JsonObject, stringOf } from "../../core/json.js";
import type { Format } from "../../formats/codec.js";
import { CODECS } from "../../formats/codecs.js";
import { detectFormat } from "../../formats/detect.js";
import type { Checkpoint } from "../../request/checkpoint-record.js";
import { meterFor } from "../../tokens/load-meter.js";
import type { Meter } from "../../tokens/meter.js";
import type { Draft } from "../log/draft.js";
import type { Head, MessageRecord, SummaryRecord } from "../log/records.js";
import type { Incoming } from "../writes/batch.js";
import { type Body, modelOf, type NewBody, revive, withBody } from "../writes/body.js";
import type { Window } from "./window.js";

/** A compaction that the caller asks for. */
export interface Demand {
  readonly cause: Checkpoint["cause"];
  /** Takes the place of the thread's newest. */
  readonly summary?: SummaryRecord;
  /** By default it is made before any compaction for an overflow, which may then not be needed. */
  readonly followsOverflow?: boolean;
  /** Gives the same state if it cuts nothing. `records` are those of the messages in it. */
  cut(state: PlanState, setting: PlanSettings, records: readonly MessageRecord[]): PlanState;
}

/** What the caller wants of one request. */
export interface Ask {
  /** Replaces the thread's body. `null` asks for a bare array, and leaves that body alone. */
  readonly body?: Body | null;
  /** Stands in for the thread's body if it is the same at rest, because it has the SDK's live objects. */
  readonly liveBody?: Body;
  /** Text, or messages, to send last. */
  readonly tail?: string | readonly Incoming[];
  /** The caller's own spelling of each message of a resent history, by its chain. */
  readonly spellings?: ReadonlyMap<string, JsonObject>;
  readonly demand?: Demand;
  /** Adds whatever must be stored in the same step as the request's compactions. */
  record?(draft: Draft): void;
  /** Is told of each compaction once it is stored. */
  onCompaction?(checkpoint: Checkpoint): void;
}

/** Everything that decides a request, apart from the log. */
export interface Brief extends Pick<Ask, "spellings" | "demand"> {
  /** As it will be once a new body is stored. */
  readonly head: Head;
  readonly format: Format;
  readonly model: string | undefined;
  /** Absent when the request is to be a bare array. */
  readonly body?: { readonly fields: JsonObject; readonly format: Format };
  readonly tail: NonNullable<Ask["tail"]>;
  /** Present if the body is new to the thread. */
  readonly newBody?: NewBody;
}

async function newBodyOf(
  body: Body,
  old: Body | undefined,
  format: Format,
  model: string | undefined,
): Promise<NewBody> {
  const meter = await meterFor(model ?? modelOf(body.record), format);
  const tokensOf = (one: Body | undefined): number =>
    meter.envelopeTotal(CODECS[one?.record.format ?? format].readEnvelope(one?.record.body ?? {}));
  return { record: body.record, old: old?.record, addedTokens: tokensOf(body) - tokensOf(old) };
}

export async function briefFor(window: Window, stored: Head, ask: Ask): Promise<Brief> {
  const { spellings, demand, tail = "" } = ask;
  const old = await window.body(stored.body);
  const given = ask.body ?? (ask.liveBody?.text === old?.text ? ask.liveBody : undefined);
  const body = ask.body === null ? undefined : (given ?? old);
  const format = stored.settings.format ?? body?.record.format ?? detectFormat(body?.fields ?? []);
  const bodyFormat = body?.record.format ?? format;
  const fields = given?.fields ?? (body ? revive(body, bodyFormat) : {});
  const newBody =
    given && given.text !== old?.text ? await newBodyOf(given, old, format, stored.settings.model) : undefined;
  const head = { ...stored, ...(newBody && withBody(stored, newBody)) };
  const model = head.settings.model ?? body?.record.model;
  return {
    head,
    format,
    model,
    body: ask.body === null ? undefined : { fields, format: bodyFormat },
    tail,
    spellings,
    demand,
    newBody,
  };
}

/** Counts as the thread's requests are counted. */
export const meterOf = ({ model, body, format }: Brief): Promise<Meter> =>
  meterFor(model ?? stringOf(body?.fields.model), format);
