import { withDefaults } from "../../compaction/policy.js";
import type { PlanSettings } from "../../compaction/settings.js";
import { lacksBudget } from "../../core/errors.js";
import { promptLength } from "../../core/message.js";
import { envelopeTokens, type Job, type Layout, layOut } from "../../fit/job.js";
import { CODECS } from "../../formats/codecs.js";
import type { Repair } from "../../formats/repair/repair.js";
import type { Entry } from "../../request/entries.js";
import { isolateFolded, splitAsRecorded } from "../../request/neighbours.js";
import { findRoute, type Route } from "../../request/route.js";
import { stripThinking } from "../../request/thinking.js";
import { defaultBudget } from "../../tokens/models.js";
import { liveRuns, seqsOf } from "../log/branch.js";
import { codecOf } from "../log/reading.js";
import type { Checkpoint, Head, MessageRecord } from "../log/records.js";
import type { Brief } from "./brief.js";
import { Window } from "./window.js";

/** Some of a thread's messages, repaired and grouped for the planner. */
export interface Scene {
  readonly job: Job;
  readonly layout: Layout;
  readonly records: readonly MessageRecord[];
  readonly entries: readonly Entry[];
  readonly repairs: readonly Repair[];
  /** The repairs that took out thinking. */
  readonly strips: readonly Repair[];
  readonly promptSeqs: readonly number[];
}

export function routeFor({ body, format, model }: Brief, isMixed: boolean): Route {
  if (!body) return findRoute([], { format, model, isMixed });
  const input = { ...body.fields, [CODECS[body.format].history(body.fields).key]: [] };
  return findRoute(input, { format: body.format, to: body.format === format ? undefined : format, model, isMixed });
}

/** @throws {ThreadfoldError} `invalid_config` if the thread has none, and no known model. */
export async function budgetOf(
  { settings, ceiling = Number.POSITIVE_INFINITY }: Head,
  { destination, envelope }: Route,
): Promise<number> {
  const sources = { model: destination.model, window: settings.window, maxOutputTokens: envelope.maxOutputTokens };
  return Math.min(settings.budget ?? (await defaultBudget(sources)), ceiling);
}

/** `thinkingAfter` is the last seq whose thinking must go, on a model that binds it. */
export async function sceneOf(
  window: Window,
  brief: Brief,
  records: readonly MessageRecord[],
  checkpoint?: Checkpoint,
  thinkingAfter = 0,
): Promise<Scene> {
  const { settings } = brief.head;
  const route = routeFor(
    brief,
    records.some((record) => codecOf(record, brief.format).format !== brief.format),
  );
  const { destination, envelope } = route;
  const budget = await budgetOf(brief.head, route);
  const pinned = [
    ...(settings.policy?.pinned ?? []),
    ...records.filter((record) => record.pinned).map(({ seq }) => seq),
  ];
  const { entries, conversation } = await window.read(records, destination, brief.spellings);
  const policy = withDefaults({ ...settings.policy, pinned });
  const job = { route, conversation, budget, policy, givenBodyTokens: envelopeTokens(envelope, conversation.meter) };

  const given = entries.map(({ message }) => message);
  const [strips, repairs]: [Repair[], Repair[]] = [[], []];
  const stripped = stripThinking(given, destination.rules.bindsReasoning ? thinkingAfter : 0, strips);
  const laidOut = layOut(job, isolateFolded(stripped, checkpoint), repairs);
  const layout = { ...laidOut, exchanges: splitAsRecorded(laidOut.exchanges, checkpoint) };
  const promptSeqs = [...given.slice(0, promptLength(given)), ...layout.prompt]
    .map(({ seq }) => seq)
    .filter((seq) => seq > 0);
  return { job, layout, records, entries, repairs, strips, promptSeqs };
}

/** A system prompt in the history is looked for among this many messages. */
const PROMPT_MESSAGES = 8;

/** The room and policy of the thread's requests. `undefined` while it has no budget, or none that its prompt fits in. */
export async function settingOf(window: Window, brief: Brief): Promise<PlanSettings | undefined> {
  const { log } = window;
  const checkpoint = await window.checkpoint(brief.head.checkpoint);
  const seqs = checkpoint?.needs.slice(0, PROMPT_MESSAGES) ?? seqsOf(await liveRuns(log, brief.head), PROMPT_MESSAGES);
  try {
    return (await sceneOf(new Window(log), brief, await log.read("message", seqs))).layout.setting;
  } catch (error) {
    if (lacksBudget(error)) return undefined;
    throw error;
  }
}
