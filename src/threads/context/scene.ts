import { withDefaults } from "../../compaction/policy.js";
import type { PlanSettings } from "../../compaction/settings.js";
import { lacksBudget } from "../../core/errors.js";
import { textPart } from "../../core/message.js";
import { CODECS } from "../../formats/codecs.js";
import { type Entry, readEntry } from "../../request/entries.js";
import { prepareHistory } from "../../request/prepare.js";
import { findRoute, type Route } from "../../request/route.js";
import type { RequestSettings } from "../../request/settings.js";
import { EMPTY_MEMO } from "../../request/state.js";
import { defaultBudget } from "../../tokens/models.js";
import { liveRuns, seqsOf } from "../log/branch.js";
import { codecOf, formatOfPlain } from "../log/reading.js";
import { type Head, type MessageRecord, versionOf } from "../log/records.js";
import type { Brief } from "./brief.js";
import { Window } from "./window.js";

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

function tailEntries({ tail, head, format }: Brief, { destination }: Route): Entry[] {
  const seq = versionOf(head) + 1;
  if (typeof tail !== "string")
    return tail.map(({ message, path, ...given }, at) =>
      readEntry(message, CODECS[given.format ?? formatOfPlain(message, format)], destination, seq + at, path),
    );
  const message = { seq, role: "user", from: "tool", parts: [textPart(tail.toWellFormed())] } as const;
  return tail === "" ? [] : [{ original: message, message }];
}

export async function readInputs(
  window: Window,
  brief: Brief,
  records: readonly MessageRecord[],
): Promise<{ entries: Entry[]; settings: RequestSettings }> {
  const { settings } = brief.head;
  const route = routeFor(
    brief,
    records.some((record) => codecOf(record, brief.format).format !== brief.format),
  );
  const { destination } = route;
  const budget = await budgetOf(brief.head, route);
  const pinned = [
    ...(settings.policy?.pinned ?? []),
    ...records.filter((record) => record.pinned).map(({ seq }) => seq),
  ];
  const { entries, meter } = await window.read(records, destination, brief.spellings);
  const policy = withDefaults({ ...settings.policy, pinned });
  return { entries, settings: { route, meter, budget, policy, tail: tailEntries(brief, route) } };
}

/** A system prompt in the history is looked for among this many messages. */
const PROMPT_MESSAGES = 8;

/** The room and policy of the thread's requests. `undefined` while it has no budget, or none that its prompt fits in. */
export async function settingOf(window: Window, brief: Brief): Promise<PlanSettings | undefined> {
  const { log } = window;
  const checkpoint = await window.checkpoint(brief.head.checkpoint);
  const seqs = checkpoint?.needs.slice(0, PROMPT_MESSAGES) ?? seqsOf(await liveRuns(log, brief.head), PROMPT_MESSAGES);
  try {
    const { entries, settings } = await readInputs(new Window(log), brief, await log.read("message", seqs));
    return prepareHistory(entries, { memo: EMPTY_MEMO }, settings).settings;
  } catch (error) {
    if (lacksBudget(error)) return undefined;
    throw error;
  }
}
