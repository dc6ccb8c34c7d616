import { basename } from "node:path/posix";
import { isFromUser, type Message, startsTurn, textOf } from "../../core/message.js";
import { samePath, type Write } from "../../tools/activity.js";
import type { Setting } from "../setting.js";
import type { Slot } from "../slot.js";
import { choosePassages } from "./choose-passages.js";
import { type Failure, noteRun } from "./failures.js";
import { type Name, noteNames, rankNames } from "./names.js";
import { isSubstantial, lineKey, type Passage, passagesOf } from "./passages.js";
import { isFromHarness, type Source, sourcesOf } from "./sources.js";

export interface FileNote {
  readonly path: string;
  /** Its latest change, or else its latest read. */
  readonly handle: string;
  readonly isChanged: boolean;
}

/**
 * What is remembered about everything folded so far. Each digest is written from it afresh, so nothing decays by being
 * summarised twice. Its size follows the room, never the length of the history.
 */
export interface Ledger {
  readonly passages: readonly Passage[];
  readonly passageCount: number;
  readonly names: readonly Name[];
  /** The most recently used last. */
  readonly files: readonly FileNote[];
  readonly failures: readonly Failure[];
  /** The seqs of the user's first request, once it has been seen. */
  readonly opening?: readonly number[];
  /** How that request begins, unbroken. Every digest has it. */
  readonly task: readonly Passage[];
}

/** Threads keep ledgers as a cache. Raise this when their shape changes, and the old ones are rebuilt from the log. */
export const LEDGER_VERSION = 2;

export const EMPTY_LEDGER: Ledger = { passages: [], passageCount: 0, names: [], files: [], failures: [], task: [] };

/** The ledger holds more than one digest can, because what is worth quoting depends on what else is visible. */
const EXCERPT_ROOMS = 1;
const USER_ROOMS = 0.6;
const NAMES_PER_ROOM_TOKEN = 0.1;
const MAX_FILES = 200;

/** The first request keeps about 4% of the room. */
const TASK_CHARS_PER_ROOM_TOKEN = 0.16;
const MIN_TASK_CHARS = 300;
const MAX_OPENING_MESSAGES = 3;
const MAX_SEQUELS = 3;

/** About two spoken sentences. */
const MAX_SEQUEL_CHARS = 160;

/** A write, as it bears on the passages before it. */
interface Rewrite {
  readonly write: Write;
  readonly gone: ReadonlySet<number>;
  readonly order: number;
}

/** Takes the lines that later writes replaced out of a passage, so that the digest does not quote stale code. */
function withoutStale(passage: Passage, writes: readonly Rewrite[]): Passage | undefined {
  let fresh = passage;
  for (const { write, gone, order } of writes) {
    if (order <= passage.order || !samePath(write.path ?? "", passage.path ?? "")) continue;
    if (write.isWhole) return undefined;
    const worths = fresh.worths.filter(({ key }) => !gone.has(key));
    if (worths.length === fresh.worths.length) continue;
    const lines = fresh.lines.map((line) => (gone.has(lineKey(line)) ? "…" : line));
    fresh = { ...fresh, worths, lines: lines.filter((line, at) => line !== "…" || lines[at - 1] !== "…") };
  }
  return fresh;
}

function replacedLines({ written, replaced }: Write): Set<number> {
  const stays = new Set(written.split("\n").map(lineKey));
  return new Set(
    replaced
      .split("\n")
      .filter(isSubstantial)
      .map(lineKey)
      .filter((key) => !stays.has(key)),
  );
}

/** A call opens with "hello", and the name and the booking follow. So short messages after a short start are part of it. */
function withSequels(opening: readonly Message[], later: readonly Slot[]): Message[] {
  const sequels = later
    .flatMap(({ exchange }) => exchange.messages.filter(startsTurn))
    .slice(0, MAX_SEQUELS)
    .filter(({ parts }) => textOf(parts).length <= MAX_SEQUEL_CHARS && !isFromHarness(textOf(parts)));
  let chars = 0;
  return [...opening, ...sequels].filter(({ parts }, at) => {
    chars += textOf(parts).length;
    return at < opening.length || chars <= MIN_TASK_CHARS;
  });
}

/** The user's first messages in a row. Of those, the ones that a harness did not write, if there are any. */
function openingOf(slots: readonly Slot[]): number[] | undefined {
  const first = slots.findIndex(({ exchange }) => exchange.kind === "user");
  if (first < 0) return undefined;
  const end = slots.findIndex(({ exchange }, at) => at > first && exchange.kind === "reply");
  const run = slots
    .slice(first, end < 0 ? undefined : end)
    .flatMap(({ exchange }) => exchange.messages.filter(isFromUser));
  const typed = run.filter(({ parts }) => !isFromHarness(textOf(parts)));
  const opening = typed.length > 0 ? typed.slice(0, MAX_OPENING_MESSAGES) : run.slice(-1);
  return withSequels(opening, end < 0 ? [] : slots.slice(end)).map(({ seq }) => seq);
}

/** How many of a request's first sentences are within `maxChars`. At least one. */
function taskLength(sentences: readonly Passage[], maxChars: number): number {
  let chars = 0;
  const end = sentences.findIndex(({ lines }) => {
    chars += lines.join("").length;
    return chars > maxChars;
  });
  return end < 0 ? sentences.length : Math.max(1, end);
}

/** Moves `source`'s file to the end of `files`, under the longest spelling of its path. */
function noteFile(files: readonly FileNote[], { path, handle, kind }: Source): readonly FileNote[] {
  if (!path || kind === "echo") return files;
  const known = files.find((file) => samePath(file.path, path));
  const note = kind === "read" && known?.isChanged ? known : { handle, isChanged: kind !== "read" };
  const longest = known && known.path.length > path.length ? known.path : path;
  return [...files.filter((file) => file !== known), { ...note, path: longest }].slice(-MAX_FILES);
}

/** Adds the slots that are `gone` to the ledger. `slots` is the whole context from which they go. */
export function recordFolded(
  ledger: Ledger,
  slots: readonly Slot[],
  gone: readonly Slot[],
  { room, policy }: Setting,
): Ledger {
  const now = slots.at(-1)?.position ?? 0;
  const passages = [...ledger.passages];
  const task = [...ledger.task];
  const names = new Map<string, Name>();
  for (const name of ledger.names) names.set(name.text, name);
  const rewrites = new Map<string, Rewrite[]>();
  const opening = ledger.opening ?? openingOf(slots);
  const taskChars = Math.max(MIN_TASK_CHARS, (room * TASK_CHARS_PER_ROOM_TOKEN) / (opening?.length ?? 1));
  let { passageCount, failures, files } = ledger;

  for (const slot of gone) {
    const isOpening = slot.exchange.messages.some((message) => isFromUser(message) && opening?.includes(message.seq));
    let charsForTask = isOpening ? taskChars : 0;
    for (const source of sourcesOf(slot, policy, isOpening)) {
      const { write, kind } = source;
      if (write?.path) {
        const name = basename(write.path);
        rewrites.set(name, [...(rewrites.get(name) ?? []), { write, gone: replacedLines(write), order: passageCount }]);
      }
      const found = kind === "user" || policy.excerpts ? passagesOf(source, slot.position, passageCount) : [];
      const ofTask = kind === "user" && charsForTask > 0 ? taskLength(found, charsForTask) : 0;
      for (const [at, passage] of found.entries()) (at < ofTask ? task : passages).push(passage);
      if (ofTask > 0) charsForTask -= source.text.length;
      passageCount += found.length + 1;
      noteNames(names, source, slot.position);
      files = noteFile(files, source);
      failures = noteRun(failures, source, slot.position);
    }
  }

  const fresh = passages
    .map((passage) => (passage.path ? withoutStale(passage, rewrites.get(basename(passage.path)) ?? []) : passage))
    .filter((passage) => passage !== undefined);
  const best = (isUsers: boolean, rooms: number): Passage[] => {
    const candidates = fresh.filter(({ kind }) => (kind === "user") === isUsers);
    return choosePassages(candidates, {
      maxTokens: room * rooms,
      now,
      seen: new Set(),
      costOf: ({ roughTokens }) => roughTokens,
    });
  };
  return {
    passages: [...best(true, USER_ROOMS), ...best(false, EXCERPT_ROOMS)],
    passageCount,
    names: rankNames(names.values(), now).slice(0, Math.ceil(room * NAMES_PER_ROOM_TOKEN)),
    files,
    failures,
    opening,
    task,
  };
}
