import { withDefaults } from "../compaction/policy.js";
import type { JsonObject } from "../core/json.js";
import { promptLength } from "../core/message.js";
import type { Entry } from "../fit/entries.js";
import { envelopeTokens, type Job, type Layout, layOut } from "../fit/job.js";
import { type Route, routeOf } from "../fit/route.js";
import { stripThinking } from "../fit/thinking.js";
import type { Format } from "../formats/codec.js";
import { CODECS } from "../formats/codecs.js";
import type { Repair } from "../formats/repair/repair-log.js";
import { defaultBudget } from "../tokens/models.js";
import type { Incoming } from "./batch.js";
import { codecOf } from "./reading.js";
import type { Head, MessageRecord } from "./records.js";
import type { Window } from "./window.js";

/** Everything that decides a request, apart from the log. */
export interface Brief {
  readonly head: Head;
  readonly format: Format;
  readonly model: string | undefined;
  /** Absent when the request is to be a bare array. */
  readonly body?: { readonly fields: JsonObject; readonly format: Format };
  /** Text, or messages, to send last. */
  readonly tail: string | readonly Incoming[];
}

/** Some of a thread's messages, repaired and grouped for the planner. */
export interface Scene {
  readonly job: Job;
  readonly layout: Layout;
  readonly entries: readonly Entry[];
  readonly repairs: readonly Repair[];
  /** The repairs that took out thinking. */
  readonly strips: readonly Repair[];
  readonly promptSeqs: readonly number[];
}

export function routeFor({ body, format, model }: Brief, isMixed: boolean): Route {
  if (!body) return routeOf([], { format, model, isMixed });
  const input = { ...body.fields, [CODECS[body.format].history(body.fields).key]: [] };
  return routeOf(input, { format: body.format, to: body.format === format ? undefined : format, model, isMixed });
}

/** `thinkingAfter` is the last seq whose thinking must go, on a model that binds it. */
export async function sceneOf(
  window: Window,
  brief: Brief,
  records: readonly MessageRecord[],
  thinkingAfter: number,
): Promise<Scene> {
  const { settings, ceiling = Number.POSITIVE_INFINITY } = brief.head;
  const route = routeFor(
    brief,
    records.some((record) => codecOf(record, brief.format).format !== brief.format),
  );
  const { destination, envelope } = route;
  const sources = { model: destination.model, window: settings.window, maxOutputTokens: envelope.maxOutputTokens };
  const budget = Math.min(settings.budget ?? (await defaultBudget(sources)), ceiling);
  const pinned = [
    ...(settings.policy?.pinned ?? []),
    ...records.filter((record) => record.pinned).map(({ seq }) => seq),
  ];
  const { entries, conversation } = await window.read(records, destination);
  const policy = withDefaults({ ...settings.policy, pinned });
  const job = { route, conversation, budget, policy, givenBodyTokens: envelopeTokens(envelope, conversation.meter) };

  const given = entries.map(({ message }) => message);
  const [strips, repairs]: [Repair[], Repair[]] = [[], []];
  const layout = layOut(
    job,
    stripThinking(given, destination.rules.bindsReasoning ? thinkingAfter : 0, strips),
    repairs,
  );
  const promptSeqs = [...given.slice(0, promptLength(given)), ...layout.prompt]
    .map(({ seq }) => seq)
    .filter((seq) => seq > 0);
  return { job, layout, entries, repairs, strips, promptSeqs };
}
