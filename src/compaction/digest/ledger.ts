import { basename } from "node:path/posix";
import { textOf } from "../../core/message.js";
import { samePath, type Write } from "../activity.js";
import type { Setting } from "../setting.js";
import type { Slot } from "../slot.js";
import { type Failure, noteRun } from "./failures.js";
import { type Name, noteNames, rankNames } from "./names.js";
import { choosePassages, estimateTokens, isSubstantial, lineKey, type Passage, passagesOf } from "./passages.js";
import { isFromHarness, sourcesOf } from "./sources.js";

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
  /** The first sentence of the user's first request. */
  readonly task?: Passage;
}

export const EMPTY_LEDGER: Ledger = { passages: [], passageCount: 0, names: [], files: [], failures: [] };

/** The ledger holds more than one digest can, because what is worth quoting depends on what else is visible. */
const PASSAGE_ROOMS = 1.5;
const NAMES_PER_ROOM_TOKEN = 0.15;
const MAX_FILES = 200;

/** Takes the lines that later writes replaced out of a passage, so that the digest does not quote stale code. */
function withoutStale(
  passage: Passage,
  writes: readonly { write: Write; gone: ReadonlySet<string>; order: number }[],
): Passage[] {
  let { lines } = passage;
  for (const { write, gone, order } of writes) {
    if (order <= passage.order || !samePath(write.path ?? "", passage.path ?? "")) continue;
    if (write.isWhole) return [];
    if (lines.some((line) => gone.has(lineKey(line))))
      lines = lines.map((line) => (gone.has(lineKey(line)) ? "…" : line));
  }
  if (lines === passage.lines) return [passage];
  return [{ ...passage, lines: lines.filter((line, at) => line !== "…" || lines[at - 1] !== "…") }];
}

function replacedLines({ written, replaced }: Write): Set<string> {
  const stays = new Set(written.split("\n").map(lineKey));
  return new Set(
    replaced
      .split("\n")
      .map(lineKey)
      .filter((key) => isSubstantial(key) && !stays.has(key)),
  );
}

/** The user's messages before the first reply. Of those, the ones that a harness did not write, if there are any. */
function openingOf(ledger: Ledger, slots: readonly Slot[]): Slot[] {
  const first = ledger.task ? -1 : slots.findIndex(({ exchange }) => exchange.kind === "user");
  if (first < 0) return [];
  const end = slots.findIndex(({ exchange }, at) => at > first && exchange.kind === "reply");
  const opening = slots.slice(first, end < 0 ? undefined : end).filter(({ exchange }) => exchange.kind === "user");
  const textIn = ({ exchange }: Slot) => textOf(exchange.messages.flatMap(({ parts }) => parts));
  const typed = opening.filter((slot) => !isFromHarness(textIn(slot)));
  return typed.length > 0 ? typed : opening.slice(-1);
}

/** Adds newly folded slots to the ledger. */
export function recordFolded(ledger: Ledger, slots: readonly Slot[], now: number, { room, policy }: Setting): Ledger {
  const passages = [...ledger.passages];
  const names = new Map(ledger.names.map((name) => [name.text, name]));
  const files = new Map(ledger.files.map((file) => [file.path, file]));
  const writesByName = new Map<string, Parameters<typeof withoutStale>[1]>();
  const opening = openingOf(ledger, slots);
  let { passageCount, failures, task } = ledger;

  for (const slot of slots) {
    const isOpening = opening.includes(slot);
    for (const source of sourcesOf(slot, policy, isOpening)) {
      const { path, handle, write, kind } = source;
      if (write?.path) {
        const name = basename(write.path);
        writesByName.set(name, [
          ...(writesByName.get(name) ?? []),
          { write, gone: replacedLines(write), order: passageCount },
        ]);
      }
      if (path && kind !== "echo") {
        const known = files.get(path);
        files.delete(path);
        files.set(path, kind === "read" && known?.isChanged ? known : { path, handle, isChanged: kind !== "read" });
      }
      const found = kind === "user" || policy.excerpts ? passagesOf(source, slot.position, passageCount) : [];
      for (const passage of found) passages.push(isOpening ? { ...passage, isOpening } : passage);
      if (isOpening && (slot === opening.at(-1) || !task)) task = found[0] ?? task;
      passageCount += found.length + 1;
      noteNames(names, source, slot.position);
      failures = noteRun(failures, source, slot.position);
    }
  }

  const fresh = passages.flatMap((passage) =>
    withoutStale(passage, writesByName.get(basename(passage.path ?? "")) ?? []),
  );
  return {
    passages: choosePassages(fresh, { maxTokens: room * PASSAGE_ROOMS, now, seen: new Set(), costOf: estimateTokens }),
    passageCount,
    names: rankNames(names.values(), now).slice(0, Math.ceil(room * NAMES_PER_ROOM_TOKEN)),
    files: [...files.values()].slice(-MAX_FILES),
    failures,
    task,
  };
}
