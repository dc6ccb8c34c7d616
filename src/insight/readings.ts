// What each quality metric counts in a context. docs/insight.md has the formulas.

import { loggedIn } from "../compaction/exchange.js";
import { protectedIn } from "../compaction/keep.js";
import type { Slot } from "../compaction/slot.js";
import { handleOf } from "../core/handles.js";
import { isText, type Part, textOf } from "../core/message.js";
import { shareOf, sum } from "../core/sum.js";
import { listPrograms, listsFailure } from "../digest/open/failures.js";
import { renderPart } from "../formats/render.js";
import { bareCommand } from "../tools/activity.js";
import type { Output } from "../tools/outputs.js";
import { readRecent } from "./recent.js";
import { unfoldedIn } from "./states.js";
import type { View } from "./view.js";
import { DEFAULT_MAX_AGE_HOURS, findWaste, HOUR_MS, olderThan } from "./waste.js";

/** A metric, with what it was made of. */
export interface Reading {
  /** From 0 to 1. */
  readonly value: number;
  /** How many tokens it concerns. */
  readonly tokens: number;
  readonly handles: readonly string[];
}

type Found = Omit<Reading, "value">;

const describeSlot = ({ exchange, tokens }: Slot): Found => ({
  tokens,
  handles: [...new Set(loggedIn(exchange).map(({ seq }) => `#${seq}`))],
});

function asShare(found: readonly Found[], { planned: { plan } }: View): Reading {
  const tokens = sum(found, (one) => one.tokens);
  return { value: shareOf(tokens, plan.tokens), tokens, handles: found.flatMap(({ handles }) => handles) };
}

const shownParts = ({ planned: { plan } }: View) =>
  plan.slots.flatMap(({ messages }) => messages.flatMap((message) => message.parts.map((part) => ({ message, part }))));

/** Scripts that put no space between words count a character as one. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{N}_]{1,40}/gu;

/** `handles` are those of the parts that are mostly repetition. */
function readDensity(view: View): Reading {
  const seen = new Set<string>();
  const thin: string[] = [];
  let [total, tokens] = [0, 0];
  for (const { message, part } of shownParts(view)) {
    if (part.type === "opaque") continue;
    const words = renderPart(part).match(WORD) ?? [];
    const [before, count] = [seen.size, Math.max(0, words.length - 2)];
    for (let at = 0; at < count; at++) seen.add(`${words[at]} ${words[at + 1]} ${words[at + 2]}`);
    total += count;
    if (seen.size - before >= count / 2) continue;
    thin.push(handleOf(message, part));
    tokens += view.planned.history.settings.meter.part(part);
  }
  return { value: shareOf(seen.size, total, 1), tokens, handles: thin };
}

/** Shorter texts do not count as repeats, because "Yes" and "Go on" recur in any healthy conversation. */
const MIN_REPEAT_TOKENS = 30;

/** `prunable` is the part of it that is in tool outputs, which `cleanUp` can free. */
function readRedundancy(view: View): Reading & { readonly prunable: number } {
  const outputs = [...findWaste(view).values()]
    .filter(({ cut }) => cut.ground === "duplicate")
    .map(({ cut, tokens }) => ({ tokens, handles: [cut.handle] }));
  const said = new Set<string>();
  const repeats: Found[] = [];
  for (const { message, part } of shownParts(view)) {
    const tokens = view.planned.history.settings.meter.part(part);
    if (!isText(part) || tokens < MIN_REPEAT_TOKENS) continue;
    if (said.has(part.text)) repeats.push({ tokens, handles: [handleOf(message, part)] });
    said.add(part.text);
  }
  return { ...asShare([...outputs, ...repeats], view), prunable: sum(outputs, ({ tokens }) => tokens) };
}

function readStaleness(view: View): Reading {
  const {
    plan,
    history: { settings },
    records,
  } = view.planned;
  const old = olderThan(view.now - DEFAULT_MAX_AGE_HOURS * HOUR_MS, plan, settings, records);
  const counted = new Set<Part>(old.flatMap(({ exchange }) => exchange.messages.flatMap(({ parts }) => parts)));
  const superseded = [...findWaste(view)]
    .filter(([part, { cut }]) => cut.ground === "superseded" && !counted.has(part))
    .map(([, { cut, tokens }]) => ({ tokens, handles: [cut.handle] }));
  return asShare([...old.map(describeSlot), ...superseded], view);
}

function readProtection(view: View): Reading {
  const { plan } = view.planned;
  const { settings } = view.planned.history;
  const safe = protectedIn(plan.slots, settings);
  return asShare(plan.slots.filter((slot) => safe.has(slot)).map(describeSlot), view);
}

/** What an output was an attempt at: running a program, reading or changing a file, or else using its tool. */
function listAttempts({ activity: { kind, command, path }, call, handle }: Output): string[] {
  if (path !== undefined) return [`${kind} ${path}`];
  return command === undefined ? [`tool ${call?.name ?? handle}`] : listPrograms(bareCommand(command));
}

/**
 * Returns the failures that have not been retried since. A failed search does not count, because it has only found
 * nothing.
 */
async function openErrors(view: View): Promise<{ seq: number; output: Output }[]> {
  const open = new Map<string | undefined, { seq: number; output: Output }>();
  for (const { record, outputs } of await readRecent(view))
    for (const output of outputs) {
      const attempts = listAttempts(output);
      for (const attempt of attempts) open.delete(attempt);
      if (output.failed && output.activity.kind !== "search") open.set(attempts[0], { seq: record.seq, output });
    }
  return [...open.values()];
}

/** `handles` are those of the open errors that the model can no longer see. */
async function readErrors(view: View): Promise<Omit<Reading, "tokens"> & { readonly open: number }> {
  const { slots, digest } = view.planned.plan;
  const unfolded = unfoldedIn(view);
  const cuts = slots.flatMap(({ cuts }) => [...cuts.values()]);
  const stubbed = new Set(cuts.flatMap((cut) => (cut.ground && cut.ground !== "duplicate" ? cut.handle : [])));
  const open = await openErrors(view);
  const lost = open
    .filter(({ seq, output }) => !unfolded.has(seq) || stubbed.has(output.handle))
    .map(({ output }) => output.handle)
    .filter((handle) => !listsFailure(textOf(digest?.parts ?? []), handle));
  return { value: shareOf(open.length - lost.length, open.length, 1), handles: lost, open: open.length };
}

export interface Readings {
  readonly density: Reading;
  readonly redundancy: ReturnType<typeof readRedundancy>;
  readonly staleness: Reading;
  readonly errors: Awaited<ReturnType<typeof readErrors>>;
  readonly protection: Reading;
}

export const takeReadings = async (view: View): Promise<Readings> => ({
  density: readDensity(view),
  redundancy: readRedundancy(view),
  staleness: readStaleness(view),
  errors: await readErrors(view),
  protection: readProtection(view),
});
